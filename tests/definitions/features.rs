//! A definition loads only where the build has what it needs. CI also runs this with no feature.

use tenon::Toolbox;

#[test]
fn a_missing_feature_is_named() {
    let signing = r#"auth aws-sigv4 {
        region "us-east-1"; service "s3"; access-key-id env "ID"; value env "KEY"
    }"#;
    let store = r#"rate-limit "1/1s" { store redis env "URL"; bucket "a" }"#;
    for (auth, beside, feature, is_built) in [
        (signing, "", "aws", cfg!(feature = "aws")),
        ("auth none", store, "valkey", cfg!(feature = "valkey")),
    ] {
        let text = format!(
            r#"wrap a {{ base-url "a.example"; {auth}; can get b {{ path "/b" }} }}; {beside}"#
        );
        match Toolbox::from_text("a.kdl", &text) {
            Ok(_) => assert!(is_built),
            Err(error) => {
                let names_it = error.to_string().contains(&format!("--features {feature}"));
                assert!(!is_built && names_it, "{error}");
            }
        }
    }
}
