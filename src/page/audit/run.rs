//! Runs axe-core in each frame, and gives every element that it reports a target.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::axe::Axe;
use super::report::{FaultyElement, Finding, Impact, Report, sort_worst_first};
use crate::cdp::FrameId;
use crate::error::{Code, Error, Result, shorten};
use crate::page::navigation::load::LoadState;
use crate::page::navigation::navigate::Navigation;
use crate::page::runtime::document::{Document, ElementId};
use crate::page::runtime::script_reply::ScriptReply;
use crate::page::target::element::Element;
use crate::page::target::parse::Target;
use crate::page::target::resolve::Targets;

/// The most characters of an element's markup.
const MAX_HTML_CHARS: usize = 160;

/// The most characters of an element's problem.
const MAX_PROBLEM_CHARS: usize = 600;

/// What to audit.
#[derive(Debug, clap::Args)]
pub struct AuditOptions {
    pub target: Option<Target>,
    /// Only the rules with one of these tags, such as wcag2a,wcag2aa
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    pub tags: Vec<String>,
    /// Only these rules, such as color-contrast,label
    #[arg(
        long,
        value_name = "RULES",
        value_delimiter = ',',
        conflicts_with = "tags"
    )]
    pub rules: Vec<String>,
    /// The most elements to list for each rule
    #[arg(long, value_name = "N", default_value_t = 5)]
    pub limit: usize,
}

/// What `auditDocument` returns.
#[derive(Deserialize)]
struct AuditedDocument {
    /// The result as JSON. The outermost document keeps its own.
    result: Option<String>,
    frames: Vec<ChildFrame>,
    skipped: Vec<String>,
}

#[derive(Deserialize)]
struct ChildFrame {
    frame: Option<FrameId>,
    description: String,
    /// How axe-core names the frame's element.
    #[serde(default)]
    selector: Value,
    /// What axe-core has to be told in the frame.
    context: Value,
}

/// What `finishAudit` returns.
#[derive(Deserialize)]
struct Verdicts {
    violations: Vec<RuleVerdict>,
    incomplete: Vec<RuleVerdict>,
    passed: BTreeSet<String>,
    version: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RuleVerdict {
    rule: String,
    impact: Option<Impact>,
    help: String,
    help_url: String,
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    /// axe-core's selector for each frame around the element, and then for the element.
    path: Vec<Value>,
    problem: String,
}

/// What `auditedElement` returns for an element.
#[derive(Deserialize)]
struct Described {
    id: ElementId,
    html: String,
}

/// The audit of a document and the frames in it.
struct Run<'a, 'b> {
    axe: &'b Axe,
    selection: Value,
    /// The results of the frames in document order, with `None` for each that was skipped.
    frame_results: Vec<Option<String>>,
    /// The audited documents, by the selectors of the frames that lead to them.
    documents: HashMap<Vec<Value>, Document<'a>>,
    skipped: BTreeSet<String>,
}

impl<'a> Run<'a, '_> {
    /// Audits a part of a document, and then each frame in that part.
    fn visit(&mut self, document: &Document<'a>, part: &Value, path: &[Value]) -> Result<()> {
        document.adopt_frames()?;
        self.axe.load_into(document)?;
        let reply = document.send("auditDocument", (part, &self.selection));
        let audited: AuditedDocument = await_axe(document, &reply)?;
        self.frame_results.extend(audited.result.map(Some));
        self.skipped.extend(audited.skipped);
        self.documents.insert(path.to_vec(), document.clone());
        for child in audited.frames {
            let count_before = self.frame_results.len();
            if let Some(reason) = self.visit_frame(document, &child, path)? {
                self.frame_results.truncate(count_before);
                self.frame_results.push(None);
                self.skipped
                    .insert(format!("The frame {}, {reason}", child.description));
            }
        }
        Ok(())
    }

    /// Audits a child frame. Returns the reason if it cannot.
    fn visit_frame(
        &mut self,
        parent: &Document<'a>,
        child: &ChildFrame,
        path: &[Value],
    ) -> Result<Option<String>> {
        let state = parent.tab.state();
        let Some(frame) = child.frame.as_ref().and_then(|id| state.frames.get(id)) else {
            return Ok(Some("which has no document".into()));
        };
        let url = shorten(&frame.url, 200);
        if let Some(failure) = &frame.failure {
            return Ok(Some(format!("which did not load: {failure}")));
        }
        if frame.is_navigating() {
            return Ok(Some("which is still loading".into()));
        }
        let id = frame.id.clone();
        drop(state);
        let path = [path, std::slice::from_ref(&child.selector)].concat();
        let part = json!({"frame": child.context});
        let visited = parent
            .tab
            .in_frame(&id, |document| self.visit(document, &part, &path));
        match visited {
            Ok(Some(())) => Ok(None),
            Ok(None) => Ok(Some(format!("at {url}, which did not answer"))),
            Err(error) if error.code == Code::ScriptError => {
                Ok(Some(format!("at {url}, where {error}")))
            }
            Err(error) => Err(error),
        }
    }
}

/// Waits for axe-core, which may need longer for a large page than the step has.
fn await_axe<T: DeserializeOwned>(document: &Document<'_>, reply: &ScriptReply<T>) -> Result<T> {
    let unfinished = || {
        Error::new(Code::Timeout, "axe-core has not finished")
            .hint("Raise --timeout, or audit a part of the page or fewer --rules.")
    };
    let crash = || document.tab.check_crash().err().map(Err);
    let deadline = document.tab.deadline;
    deadline.wait_for(unfinished, || reply.poll().or_else(crash))?
}

#[derive(Clone, Copy)]
pub struct Auditor<'a> {
    pub navigation: Navigation<'a>,
    pub targets: Targets<'a>,
}

impl<'a> Auditor<'a> {
    pub fn audit(&self, options: &AuditOptions) -> Result<Report> {
        let axe = Axe::find()?;
        let tab = self.navigation.tab;
        if tab.state().current_frames().count() > 1 {
            tab.load_lazy_frames();
            tab.main_document()?.flush()?;
            self.navigation.wait_for_load(LoadState::Settled)?;
        }
        let report = tab.retry(|| self.audit_once(&axe, options))?;
        if !report.skipped.is_empty() {
            tab.warn("The audit could not look at all of the page. See its `skipped`.");
        }
        let has_findings = !report.violations.is_empty() || !report.incomplete.is_empty();
        if !has_findings && report.passed_rules == 0 {
            tab.warn("No rule applied to any element, so the audit has checked nothing.");
        }
        Ok(report)
    }

    fn audit_once(&self, axe: &Axe, options: &AuditOptions) -> Result<Report> {
        let mut run = Run {
            axe,
            selection: json!({"tags": options.tags, "rules": options.rules}),
            frame_results: Vec::new(),
            documents: HashMap::new(),
            skipped: BTreeSet::new(),
        };
        let (document, elements) = match &options.target {
            Some(target) => self.scope(target, &mut run.skipped)?,
            None => (self.navigation.tab.main_document()?, Vec::new()),
        };
        run.visit(&document, &json!({"elements": elements}), &[])?;
        let reply = document.send("finishAudit", (&run.frame_results, &run.selection));
        let mut verdicts: Verdicts = await_axe(&document, &reply)?;
        for verdict in verdicts.violations.iter().chain(&verdicts.incomplete) {
            verdicts.passed.remove(&verdict.rule);
        }
        Ok(Report {
            violations: self.findings(&run, verdicts.violations, options.limit)?,
            incomplete: self.findings(&run, verdicts.incomplete, options.limit)?,
            skipped: run.skipped,
            passed_rules: verdicts.passed.len(),
            axe_version: verdicts.version,
        })
    }

    /// Returns the first document in which a target has a visible match, with its matches there.
    fn scope(
        &self,
        target: &Target,
        skipped: &mut BTreeSet<String>,
    ) -> Result<(Document<'a>, Vec<ElementId>)> {
        let mut matches = self.targets.require_all(target)?;
        matches.retain(|element| element.visible);
        let Some(document) = matches.first().map(|first| first.document.clone()) else {
            let message = format!("{target} is hidden, and axe-core checks only what is shown");
            return Err(Error::new(Code::NotActionable, message).transient());
        };
        let mut elements = Vec::new();
        for element in matches {
            if element.document.frame == document.frame {
                elements.push(element.id);
            } else {
                skipped.insert(format!(
                    "The matches of {target} in other frames, unless the frame is itself inside \
                     a match"
                ));
            }
        }
        Ok((document, elements))
    }

    fn findings(
        &self,
        run: &Run<'a, '_>,
        verdicts: Vec<RuleVerdict>,
        limit: usize,
    ) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for verdict in verdicts {
            let mut elements = Vec::new();
            let mut last_problem = "";
            for node in verdict.nodes.iter().take(limit) {
                let (target, html) = match self.identify(run, node) {
                    // The element or its frame has left the page.
                    Err(error) if error.transient => Default::default(),
                    outcome => outcome?,
                };
                let is_new = node.problem != last_problem;
                elements.push(FaultyElement {
                    target,
                    html: self.excerpt(&html, MAX_HTML_CHARS),
                    problem: is_new.then(|| self.excerpt(&node.problem, MAX_PROBLEM_CHARS)),
                });
                last_problem = &node.problem;
            }
            findings.push(Finding {
                rule: verdict.rule,
                impact: verdict.impact,
                help: verdict.help,
                help_url: verdict.help_url,
                count: verdict.nodes.len(),
                elements,
            });
        }
        sort_worst_first(&mut findings);
        Ok(findings)
    }

    /// Returns the target and the markup of a reported element.
    fn identify(&self, run: &Run<'a, '_>, node: &Node) -> Result<(Option<String>, String)> {
        if let Some((selector, frames)) = node.path.split_last()
            && let Some(document) = run.documents.get(frames)
            && let Some(Described { id, html }) = document.call("auditedElement", (selector,))?
        {
            return Ok((self.targets.target_of(&Element::new(document, id))?, html));
        }
        Ok(Default::default())
    }

    /// Shortens a page's text. Secrets are masked first, because half of one would not be found.
    fn excerpt(&self, text: &str, max_chars: usize) -> String {
        shorten(&self.navigation.tab.output.mask().text(text), max_chars)
    }
}
