//! The turns of a conversation, and how they are kept within a model's context.
//!
//! Changing an earlier turn costs the provider's cache from there on, and invalidates the signed
//! thinking that follows it. So the history only grows until it passes a limit, and is then
//! shortened by a lot at once:
//!
//! 1. Old snapshots and pictures go first, since they show a page that has changed.
//! 2. If the whole is still too long, the oldest results are replaced with their brief forms.
//! 3. If that is not enough either, the oldest turns are left out.

use serde_json::Value;

use super::message::{Message, ToolResult};
use super::protocol::Protocol;

/// How many bytes of old snapshots and pictures may gather. That is three snapshots of the default
/// length, or seven pictures.
const MAX_OLD_VIEW_BYTES: usize = 60_000;

/// The size at which a history is halved, until a provider says that less is too long. It is about
/// 70,000 tokens.
const DEFAULT_MAX_BYTES: usize = 240_000;

/// What a picture counts as, in bytes of text.
const PICTURE_BYTES: usize = 8000;

/// The most images in a request. The strictest provider takes 100.
const MAX_IMAGES: usize = 100;

/// The maximum size of those images in base64. The strictest provider takes requests of 32 MB.
const MAX_IMAGE_BYTES: usize = 24_000_000;

const TURNS_LEFT_OUT: &str = "\n\nYour oldest turns are left out here. What they did is still \
    done, so check before you repeat an action.";

/// What the model was told in one turn, and what it replied.
struct Turn {
    results: Vec<ToolResult>,
    message: Message,
    /// The reply, in the provider's format. A reply that was paused has several parts.
    reply: Vec<Value>,
}

impl Turn {
    fn messages(&self) -> impl Iterator<Item = &Message> {
        let results = self.results.iter().map(|result| &result.message);
        results.chain([&self.message])
    }

    fn messages_mut(&mut self) -> impl Iterator<Item = &mut Message> {
        let results = self.results.iter_mut().map(|result| &mut result.message);
        results.chain([&mut self.message])
    }

    fn size(&self) -> usize {
        let told = |message: &Message| message.text.len() + message.images.len() * PICTURE_BYTES;
        let replied = self.reply.iter().map(|entry| entry.to_string().len());
        self.messages().map(told).chain(replied).sum()
    }
}

pub(super) struct History {
    turns: Vec<Turn>,
    max_bytes: usize,
    has_lost_turns: bool,
}

impl History {
    pub fn new() -> Self {
        Self {
            turns: Vec::new(),
            max_bytes: DEFAULT_MAX_BYTES,
            has_lost_turns: false,
        }
    }

    /// Returns true if a reply is stored, in which case the protocol can no longer change.
    pub fn has_reply(&self) -> bool {
        self.turns.iter().any(|turn| !turn.reply.is_empty())
    }

    pub fn add_reply(&mut self, entries: Vec<Value>) {
        if let Some(turn) = self.turns.last_mut() {
            turn.reply.extend(entries);
        }
    }

    /// Begins a turn, and shortens the earlier ones if they have passed a limit.
    pub fn add_turn(
        &mut self,
        results: Vec<ToolResult>,
        message: Message,
        protocol: &dyn Protocol,
    ) {
        self.turns.push(Turn {
            results,
            message,
            reply: Vec::new(),
        });
        let before = self.size();
        let old_view_bytes: usize = self.old_views().map(|message| view_size(message)).sum();
        if old_view_bytes > MAX_OLD_VIEW_BYTES || before > self.max_bytes || !self.images_fit() {
            self.old_views().for_each(Message::remove_views);
        }
        if self.size() > self.max_bytes {
            self.shorten_to(self.max_bytes / 2);
        }
        if self.size() != before {
            self.remove_thinking(protocol);
        }
        self.remove_excess_images();
    }

    /// Shortens the history after the provider found it too long, and keeps it shorter from now on.
    /// Returns false if nothing more can go.
    pub fn make_room(&mut self, protocol: &dyn Protocol) -> bool {
        let before = self.size();
        self.old_views().for_each(Message::remove_views);
        self.shorten_to(before / 2);
        if self.size() < before {
            self.max_bytes = self.max_bytes.min(before / 4 * 3);
        } else if let Some(turn) = self.turns.last_mut() {
            // The newest results do not fit by themselves. The model can ask for less.
            turn.messages_mut().for_each(Message::make_brief);
        }
        self.remove_thinking(protocol);
        self.size() < before
    }

    /// Returns the messages in the provider's format.
    pub fn entries(&self, protocol: &dyn Protocol) -> Vec<Value> {
        let mut entries = Vec::new();
        for turn in &self.turns {
            entries.extend(protocol.user_turn(&turn.results, &turn.message));
            entries.extend_from_slice(&turn.reply);
        }
        entries
    }

    fn size(&self) -> usize {
        self.turns.iter().map(Turn::size).sum()
    }

    /// Returns the messages whose snapshots and pictures may go: all but those of the last turn,
    /// and the one with the newest snapshot, whose refs the model is using.
    fn old_views(&mut self) -> impl Iterator<Item = &mut Message> {
        let last_turn = self.turns.last().map_or(0, |turn| turn.messages().count());
        let messages: Vec<_> = self.turns.iter_mut().flat_map(Turn::messages_mut).collect();
        let earlier = messages.len() - last_turn;
        let newest = messages.iter().rposition(|message| message.has_snapshot());
        let old = messages.into_iter().take(earlier).enumerate();
        old.filter_map(move |(index, message)| (Some(index) != newest).then_some(message))
    }

    /// Shortens every turn but the last, oldest first, until the history has at most `bytes`.
    fn shorten_to(&mut self, bytes: usize) {
        let mut size = self.size();
        let earlier = self.turns.len().saturating_sub(1);
        for turn in &mut self.turns[..earlier] {
            if size <= bytes {
                return;
            }
            size -= turn.size();
            turn.messages_mut().for_each(Message::make_brief);
            size += turn.size();
        }
        // The last turn may be large, and losing the record of what was done would not mend that.
        let mut size = size - self.turns.last().map_or(0, Turn::size);
        while size > bytes && self.turns.len() > 2 {
            // A reply goes together with the results of its calls, which are in the next turn.
            size -= self.turns[0].size() + self.turns[1].size();
            self.turns[0].reply = self.turns.remove(1).reply;
            if !std::mem::replace(&mut self.has_lost_turns, true) {
                self.turns[0].message.text += TURNS_LEFT_OUT;
            }
            size += self.turns[0].size();
        }
    }

    fn remove_thinking(&mut self, protocol: &dyn Protocol) {
        for turn in &mut self.turns {
            protocol.remove_signed_thinking(&mut turn.reply);
        }
    }

    fn images_fit(&self) -> bool {
        let messages = self.turns.iter().flat_map(Turn::messages);
        let images = messages.flat_map(|message| &message.images);
        let sizes: Vec<_> = images.map(|image| image.base64.len()).collect();
        sizes.len() <= MAX_IMAGES && sizes.iter().sum::<usize>() <= MAX_IMAGE_BYTES
    }

    /// Removes pictures of the last turn, from its first message on, until a request can hold them.
    fn remove_excess_images(&mut self) {
        while !self.images_fit() {
            let messages = self.turns.last_mut().map(Turn::messages_mut);
            let mut messages = messages.into_iter().flatten();
            let Some(message) = messages.find(|message| !message.images.is_empty()) else {
                return;
            };
            message.images.remove(0);
            message.text += "\nA picture is left out: this turn has too many.";
        }
    }
}

/// Returns how much of a message's size is snapshots and pictures.
fn view_size(message: &Message) -> usize {
    let rest = message.without_views.as_ref().unwrap_or(&message.text);
    message.text.len().saturating_sub(rest.len()) + message.images.len() * PICTURE_BYTES
}
