use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{ResultBuilder, Save};
use crate::config::Settings;
use crate::engine::result::{StepResult, ValueKind};
use crate::error::{Code, Error};
use crate::page::Effects;
use crate::security::Mask;

const PASSWORD: &str = "medlar-jelly";

/// Finishes a result under `flags`, and returns it with the folder that its files are in.
fn finish(builder: ResultBuilder, flags: &[&str], save: Save) -> (Value, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let flags: Vec<_> = flags.iter().map(|flag| flag.to_string()).collect();
    let mut settings = Settings::from_words(&flags).unwrap();
    settings.output_dir = folder.path().into();
    let output = settings.output(Mask::default());
    output.mask().add_password(PASSWORD);
    (builder.finish(&settings, &output, save).json, folder)
}

fn keys(object: &Value) -> String {
    let keys: Vec<_> = object.as_object().unwrap().keys().cloned().collect();
    keys.join(" ")
}

fn read(file: &Value) -> String {
    fs::read_to_string(file.as_str().unwrap()).unwrap()
}

fn with_step(cmd: &str, value: &str, value_kind: ValueKind) -> ResultBuilder {
    let mut builder = ResultBuilder::new("execute");
    builder.fields.summary = Some("Executed 1 step".into());
    builder.fields.url = Some("http://a.test/".into());
    builder.add_step(StepResult {
        cmd: cmd.into(),
        success: true,
        value: Some(value.into()),
        value_kind,
        ..StepResult::default()
    });
    builder
}

fn announcing(text: &str) -> Effects {
    Effects {
        announced: vec![text.into()],
        ..Effects::default()
    }
}

#[test]
fn a_success_names_its_file_near_the_top() {
    let (json, _folder) = finish(with_step("get", "x", ValueKind::Text), &[], Save::Always);
    assert_eq!(
        keys(&json),
        "success operation output_file summary url results"
    );
    assert_eq!(keys(&json["results"][0]), "cmd success value");
}

#[test]
fn a_failure_is_named_after_its_step_and_keeps_its_own_url() {
    let mut builder = with_step("click", "x", ValueKind::Data);
    let error = Error::new(Code::HttpError, "404").with_url("http://b.test/");
    let error = builder.blame_last_step(error);
    builder.fail(error);
    let (json, _folder) = finish(builder, &[], Save::Always);
    assert_eq!(
        keys(&json),
        "success operation error code hint step url writes results output_file"
    );
    assert_eq!(
        json["error"],
        "Click failed: the step was done, but then: 404"
    );
    assert_eq!(json["url"], "http://b.test/");
    assert_eq!(json["results"][0]["code"], "HTTP_ERROR");
    assert!(json["output_file"].as_str().unwrap().contains("execute"));
}

#[test]
fn a_single_step_stands_at_the_top_level() {
    let mut builder = with_step("get", "one\ntwo", ValueKind::Text);
    builder.add_effects([(1, announcing("Saved"))].into(), 0);
    builder.promote_single_step();
    let flags = ["--max-chars=5", "--no-save"];
    let (json, _folder) = finish(builder, &flags, Save::IfTruncated);
    assert_eq!(
        keys(&json),
        "success operation cmd value effects url truncated"
    );
    assert_eq!(json["value"], "one");
    assert_eq!(json["truncated"], json!({"shown": 3, "total": 7}));
}

#[test]
fn effects_go_to_the_step_or_the_call_that_caused_them() {
    let mut builder = with_step("click", "x", ValueKind::Data);
    let effects = [(3, "a"), (4, "b"), (5, "opening"), (6, "step")];
    builder.add_effects(effects.map(|(at, text)| (at, announcing(text))).into(), 5);
    let (json, _folder) = finish(builder, &[], Save::IfTruncated);
    assert_eq!(json["late_effects"], json!({"announced": ["a", "b"]}));
    assert_eq!(json["effects"], json!({"announced": ["opening"]}));
    assert_eq!(
        json["results"][0]["effects"],
        json!({"announced": ["step"]})
    );
}

#[test]
fn text_is_masked_before_it_is_cut_and_saved_whole() {
    let text = format!("abc {PASSWORD} the end");
    let builder = with_step("get", &text, ValueKind::Text);
    let (json, _folder) = finish(builder, &["--max-chars=10"], Save::IfTruncated);
    assert!(!json.to_string().contains("medlar"));
    let whole = read(&json["truncated"]["file"]);
    assert!(whole.contains("the end") && !whole.contains("medlar"));
}

#[test]
fn data_is_never_cut() {
    let builder = with_step("eval", "0123456789", ValueKind::Data);
    let (json, folder) = finish(builder, &["--max-chars=3"], Save::IfTruncated);
    assert_eq!(json["results"][0]["value"], "0123456789");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn snapshots_can_go_to_files() {
    let mut builder = with_step("snapshot", "of the step", ValueKind::Snapshot);
    let mut error = Error::new(Code::Timeout, "slow");
    error.details.snapshot = Some("of the failure".into());
    builder.fail(error);
    let (json, _folder) = finish(builder, &["--snapshots=file"], Save::IfTruncated);
    assert_eq!(keys(&json["results"][0]), "cmd success file");
    assert_eq!(read(&json["results"][0]["file"]), "of the step\n");
    assert_eq!(read(&json["snapshot_file"]), "of the failure\n");
    assert!(json.get("snapshot").is_none());
}

#[test]
fn only_the_first_cleanup_error_fails_the_call() {
    let mut builder = ResultBuilder::new("execute");
    builder.add_cleanup(Err(Error::new(Code::IoError, "first")));
    builder.add_cleanup(Err(Error::new(Code::Timeout, "second")));
    let (json, _folder) = finish(builder, &[], Save::IfTruncated);
    assert_eq!(json["code"], "IO_ERROR");
    assert_eq!(json["warnings"], json!(["second"]));
}
