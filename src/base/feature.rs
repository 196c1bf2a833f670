//! The parts that a program which embeds the library can leave out.

#[derive(Clone, Copy)]
pub struct Feature {
    name: &'static str,
    pub is_built: bool,
}

pub const AWS: Feature = Feature {
    name: "aws",
    is_built: cfg!(feature = "aws"),
};

pub const VALKEY: Feature = Feature {
    name: "valkey",
    is_built: cfg!(feature = "valkey"),
};

impl Feature {
    /// Follows the name of what needs it.
    pub fn problem(self) -> String {
        format!(
            "needs the feature `{}`, which this build of tenon lacks",
            self.name
        )
    }

    pub fn help(self) -> String {
        format!(
            "build tenon with its default features, or with `--features {}`",
            self.name
        )
    }
}
