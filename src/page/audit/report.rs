//! The result of an audit.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// How badly a fault hinders people, the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Impact {
    Critical,
    Serious,
    Moderate,
    Minor,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub violations: Vec<Finding>,
    /// The rules that axe-core could not decide, so that a person has to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub incomplete: Vec<Finding>,
    /// The parts of the page that were not looked at.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub skipped: BTreeSet<String>,
    /// How many rules applied to something, and found no fault.
    pub passed_rules: usize,
    pub axe_version: String,
}

/// A rule, with the elements that break it.
#[derive(Serialize)]
pub struct Finding {
    pub rule: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub impact: Option<Impact>,
    pub help: String,
    pub help_url: String,
    /// How many elements there are. `elements` has only the first few.
    pub count: usize,
    pub elements: Vec<FaultyElement>,
}

#[derive(Serialize)]
pub struct FaultyElement {
    /// It is absent if the element has left the page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub html: String,
    /// It is absent if it is the same as that of the element before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

/// Puts the worst first, and among equals the rule with the most elements.
pub fn sort_worst_first(findings: &mut [Finding]) {
    findings.sort_by_key(|finding| {
        let impact = finding.impact.unwrap_or(Impact::Minor);
        (impact, std::cmp::Reverse(finding.count))
    });
}
