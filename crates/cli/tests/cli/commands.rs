use crate::{lanewise, outcome};

#[test]
fn the_cache_is_shown_and_cleared() {
    let home = tempfile::tempdir().unwrap();
    let run = |arguments| outcome(lanewise(arguments).env("XDG_CACHE_HOME", home.path()));
    assert_eq!(run("stress --tests 1").0, 0);
    let (status, shown, _) = run("cache");
    assert!(status == 0 && shown.contains(home.path().to_str().unwrap()) && !shown.contains(" 0 entries"), "{shown}");
    assert!(run("cache clear").1.contains(" 0 entries"));
    assert_eq!(std::fs::read_dir(home.path().join("lanewise")).unwrap().count(), 0);
}

#[test]
fn info_fails_only_when_something_is_wrong_and_says_what() {
    let (status, shown, _) = outcome(&mut lanewise("info"));
    assert!(status == 0 && shown.contains("device 1  Lanewise cpu-discrete"), "{shown}");
    let (status, shown, _) = outcome(lanewise("info").env("LANEWISE_COMPILER", "/absent").env("LANEWISE_THREADS", "x"));
    assert!(status == 1 && shown.contains("PROBLEM: could not start /absent"), "{shown}");
    assert!(shown.contains("PROBLEM: LANEWISE_THREADS"), "{shown}");
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(outcome(&mut lanewise(&format!("completions {shell}"))).1.contains("threadsPerBlock"), "{shell}");
    }
}
