//! The page's console messages and uncaught errors.

use std::collections::VecDeque;

use crate::formats::console::{Level, Message};

/// How many messages of each level are kept. Levels count apart, so chatter cannot push out errors.
pub const MAX_MESSAGES: usize = 500;

/// The messages of one level, oldest first.
#[derive(Default)]
struct LevelLog {
    messages: VecDeque<Message>,
    dropped: usize,
}

#[derive(Default)]
pub struct Console {
    /// One log for each [`Level`], the most severe first.
    logs: [LevelLog; 4],
    /// The level of the message that came last.
    last_level: Option<Level>,
}

impl Console {
    /// Adds a message, or only counts it if it repeats the last one. So a message that is logged in
    /// a loop does not push out the others.
    pub fn add_or_count(&mut self, message: Message) {
        let last = self
            .last_level
            .and_then(|level| self.logs[level as usize].messages.back_mut());
        if !last.is_some_and(|last| last.absorb(&message)) {
            self.add(message);
        }
    }

    pub fn add(&mut self, message: Message) {
        self.last_level = Some(message.level);
        let log = &mut self.logs[message.level as usize];
        if log.messages.len() == MAX_MESSAGES {
            log.messages.pop_front();
            log.dropped += 1;
        }
        log.messages.push_back(message);
    }

    /// Returns the messages of a level and of the more severe ones, oldest first.
    pub fn messages(&self, level: Level) -> Vec<Message> {
        let logs = &self.logs[..=level as usize];
        let mut messages: Vec<_> = logs.iter().flat_map(|log| &log.messages).cloned().collect();
        messages.sort_by(|a, b| a.at.total_cmp(&b.at));
        messages
    }

    /// Returns how many messages of a level and of the more severe ones have been dropped.
    pub fn dropped_count(&self, level: Level) -> usize {
        self.logs[..=level as usize]
            .iter()
            .map(|log| log.dropped)
            .sum()
    }

    /// Returns true if messages from after `time` may be among the dropped ones.
    pub fn dropped_since(&self, time: f64) -> bool {
        self.logs.iter().any(|log| {
            log.dropped > 0 && log.messages.front().is_some_and(|oldest| oldest.at >= time)
        })
    }
}
