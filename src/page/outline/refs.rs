//! The refs, such as `@e3`, that a browser's snapshots have given out.
//!
//! A ref stands for one element of one document. The element keeps its number from one snapshot to
//! the next, and a number is never used twice, so an old ref cannot hit another element. A
//! long-lived browser forgets old refs so that it does not grow without end.

use std::collections::{HashMap, HashSet};

use crate::cdp::{FrameId, WorldId};
use crate::page::runtime::document::ElementId;
use crate::page::state::frames::Frames;

/// No ref is forgotten until there are more than this many.
const PRUNE_THRESHOLD: usize = 2000;

/// A ref is kept while its document is open and one of this many latest snapshots has listed it.
const RECENT_SNAPSHOTS: u64 = 50;

/// Where the element behind a ref is.
#[derive(Clone)]
pub struct RefLocation {
    pub frame: FrameId,
    pub world: WorldId,
    pub element: ElementId,
}

struct Entry {
    location: RefLocation,
    /// The number of the last snapshot that listed the ref.
    last_listed: u64,
}

#[derive(Default)]
pub struct Refs {
    entries: HashMap<usize, Entry>,
    numbers: HashMap<(WorldId, ElementId), usize>,
    last_number: usize,
    snapshot_count: u64,
    /// How many refs the last pruning left. The next waits until there are twice as many.
    count_after_pruning: usize,
}

impl Refs {
    pub fn was_given(&self, number: usize) -> bool {
        (1..=self.last_number).contains(&number)
    }

    pub fn get(&self, number: usize) -> Option<RefLocation> {
        Some(self.entries.get(&number)?.location.clone())
    }

    /// Returns the number of an element's ref, which is a new one if the element has none yet.
    pub fn assign(&mut self, location: RefLocation) -> usize {
        let key = (location.world.clone(), location.element);
        let number = *self.numbers.entry(key).or_insert_with(|| {
            self.last_number += 1;
            self.last_number
        });
        self.entries.insert(
            number,
            Entry {
                location,
                last_listed: self.snapshot_count,
            },
        );
        number
    }

    /// Counts a new snapshot, and forgets old refs if there are too many.
    pub fn begin_snapshot(&mut self, frames: &Frames) {
        self.snapshot_count += 1;
        if self.entries.len() <= PRUNE_THRESHOLD.max(2 * self.count_after_pruning) {
            return;
        }
        let worlds = frames
            .iter()
            .filter_map(|frame| frame.isolated_world.as_ref());
        let open: HashSet<_> = worlds.map(|world| &world.id).collect();
        self.entries.retain(|_, entry| {
            open.contains(&entry.location.world)
                && entry.last_listed + RECENT_SNAPSHOTS > self.snapshot_count
        });
        self.numbers
            .retain(|_, number| self.entries.contains_key(number));
        self.count_after_pruning = self.entries.len();
    }
}
