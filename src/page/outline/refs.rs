//! The refs that a browser has given out. A number is never used twice.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::page::state::State;

/// Refs are forgotten only when there are more than this many.
const SPARE: usize = 2000;

/// Even then, one stays while its page is open and one of this many latest snapshots has listed it.
const RECENT: u64 = 50;

/// Where the element behind a ref is.
#[derive(Clone)]
pub(in crate::page) struct Known {
    pub frame: Arc<str>,
    pub world: Arc<str>,
    pub id: u32,
}

#[derive(Default)]
pub(in crate::page) struct Refs {
    /// Each with the count of snapshots when it was last listed.
    known: HashMap<usize, (Known, u64)>,
    numbers: HashMap<(Arc<str>, u32), usize>,
    last_number: usize,
    snapshots: u64,
    /// How many were left after the last pruning.
    kept: usize,
    /// Each tab's last snapshot of each scope, for `--diff`: every line, and whether it has a ref.
    pub previous: HashMap<(String, String), Vec<(String, bool)>>,
}

impl Refs {
    pub fn was_given(&self, number: usize) -> bool {
        (1..=self.last_number).contains(&number)
    }

    pub fn get(&self, number: usize) -> Option<Known> {
        self.known.get(&number).map(|(known, _)| known.clone())
    }

    pub fn number(&mut self, known: Known) -> usize {
        let number = *self
            .numbers
            .entry((Arc::clone(&known.world), known.id))
            .or_insert_with(|| {
                self.last_number += 1;
                self.last_number
            });
        self.known.insert(number, (known, self.snapshots));
        number
    }
}

impl State {
    /// Called before each snapshot, so that a browser that stays does not grow.
    pub(in crate::page) fn prune_refs(&mut self) {
        let refs = &mut self.refs;
        refs.snapshots += 1;
        refs.previous
            .retain(|(tab, _), _| self.frames.contains_key(tab));
        if refs.known.len() <= SPARE.max(2 * refs.kept) {
            return;
        }
        let open: HashSet<&str> = self
            .frames
            .values()
            .filter_map(|frame| Some(frame.world.as_ref()?.unique_id.as_str()))
            .collect();
        refs.known.retain(|_, (known, listed)| {
            open.contains(&*known.world) && *listed + RECENT > refs.snapshots
        });
        refs.numbers
            .retain(|_, number| refs.known.contains_key(number));
        refs.kept = refs.known.len();
    }
}
