//! Which files a program is still writing. Half a definition can be valid, and lack a guard.
//!
//! Only Linux tells. Elsewhere, no file has a writer.

pub use system::{WriteWatch, first_open_for_writing};

#[cfg(target_os = "linux")]
mod system {
    use std::collections::{HashMap, HashSet};
    use std::ffi::OsString;
    use std::fs;
    use std::os::unix::fs::MetadataExt;
    use std::path::{Path, PathBuf};

    use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify, WatchDescriptor};

    /// The mode of a link in `/proc/PID/fd` says how the file was opened.
    const OPENED_TO_WRITE: u32 = 0o200;

    /// Sees the processes that `/proc` shows to this user.
    pub fn first_open_for_writing(paths: &[PathBuf]) -> Option<&Path> {
        let mut names = HashSet::new();
        let mut by_inode = HashMap::new();
        for path in paths {
            if let Ok(real) = path.canonicalize()
                && let Ok(file) = real.metadata()
                && file.is_file()
            {
                names.extend(real.file_name().map(OsString::from));
                by_inode.insert((file.dev(), file.ino()), path.as_path());
            }
        }
        descriptors().find_map(|link| {
            // The name comes first, since a look at an unrelated file can hang on a network mount.
            let target = link.read_link().ok()?;
            if !names.contains(target.file_name()?)
                || link.symlink_metadata().ok()?.mode() & OPENED_TO_WRITE == 0
            {
                return None;
            }
            let file = link.metadata().ok()?;
            by_inode.get(&(file.dev(), file.ino())).copied()
        })
    }

    fn descriptors() -> impl Iterator<Item = PathBuf> {
        entries_of(Path::new("/proc"))
            .filter(|entry| is_process(entry))
            .flat_map(|process| entries_of(&process.join("fd")))
    }

    fn is_process(entry: &Path) -> bool {
        let name = entry.file_name().unwrap_or_default();
        name.as_encoded_bytes().iter().all(u8::is_ascii_digit)
    }

    fn entries_of(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
        let entries = fs::read_dir(folder).into_iter().flatten();
        entries.flatten().map(|entry| entry.path())
    }

    /// Sees the writes of any user or container, from when a file is first watched.
    pub struct WriteWatch {
        /// `None` if the user's limit on watchers has been reached.
        events: Option<Inotify>,
        /// The files that were written to, and have not been closed since.
        unclosed: HashSet<Watched>,
    }

    /// A folder and a name in it, or a file and no name.
    type Watched = (WatchDescriptor, Option<OsString>);

    impl WriteWatch {
        pub fn start() -> Self {
            Self {
                events: Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).ok(),
                unclosed: HashSet::new(),
            }
        }

        pub fn watch(&self, path: &Path) {
            self.watches_on(path);
        }

        pub fn is_unclosed(&self, path: &Path) -> bool {
            let mut watches = self.watches_on(path).into_iter().flatten();
            watches.any(|watched| self.unclosed.contains(&watched))
        }

        /// The folder tells of a file that is removed and made again, and the file itself of writes
        /// by another path, as to one that is mounted into a container. A second time adds nothing.
        fn watches_on(&self, path: &Path) -> Option<[Watched; 2]> {
            let wanted = AddWatchFlags::IN_MODIFY
                | AddWatchFlags::IN_CLOSE_WRITE
                | AddWatchFlags::IN_DELETE
                | AddWatchFlags::IN_MOVE
                // Or the writer of a file that was replaced would seem to write the new one.
                | AddWatchFlags::from_bits_retain(nix::libc::IN_EXCL_UNLINK);
            let real = path.canonicalize().ok()?;
            let events = self.events.as_ref()?;
            let folder = events.add_watch(real.parent()?, wanted).ok()?;
            let file = events.add_watch(&real, wanted).ok()?;
            Some([(folder, real.file_name().map(Into::into)), (file, None)])
        }

        pub fn read_events(&mut self) {
            while let Some(Ok(events)) = self.events.as_ref().map(Inotify::read_events) {
                for event in events {
                    let file = (event.wd, event.name);
                    if event.mask.contains(AddWatchFlags::IN_Q_OVERFLOW) {
                        // A lost close would hold its file back for ever.
                        self.unclosed.clear();
                    } else if event.mask.contains(AddWatchFlags::IN_MODIFY) {
                        self.unclosed.insert(file);
                    } else {
                        self.unclosed.remove(&file);
                    }
                }
            }
        }
    }

    #[cfg(test)]
    mod tests {
        use std::io::Write;

        use super::*;

        #[test]
        fn a_watch_sees_a_write_until_its_file_is_closed_or_replaced() {
            let folder = tempfile::tempdir().unwrap();
            let [path, draft] = ["a", "draft"].map(|name| folder.path().join(name));
            fs::write(&path, "old").unwrap();
            let mut watch = WriteWatch::start();
            let mut is_unclosed = || {
                watch.read_events();
                watch.is_unclosed(&path)
            };
            assert!(!is_unclosed());

            fs::remove_file(&path).unwrap();
            let mut writer = fs::File::create(&path).unwrap();
            writer.write_all(b"half").unwrap();
            assert!(is_unclosed());
            drop(writer);
            assert!(!is_unclosed());

            let mut writer = fs::File::create(&path).unwrap();
            assert!(is_unclosed());
            fs::write(&draft, "whole").unwrap();
            fs::rename(&draft, &path).unwrap();
            writer.write_all(b"late").unwrap();
            assert!(!is_unclosed());

            fs::hard_link(&path, &draft).unwrap();
            let _by_another_path = fs::File::create(&draft).unwrap();
            assert!(is_unclosed());
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::path::{Path, PathBuf};

    pub fn first_open_for_writing(_: &[PathBuf]) -> Option<&Path> {
        None
    }

    pub struct WriteWatch;

    impl WriteWatch {
        pub fn start() -> Self {
            Self
        }

        pub fn watch(&self, _: &Path) {}

        pub fn is_unclosed(&self, _: &Path) -> bool {
            false
        }

        pub fn read_events(&mut self) {}
    }
}
