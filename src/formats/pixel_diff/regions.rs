//! Groups changed pixels into the parts of a picture that a person would name.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::formats::bitmap::PixelBox;

/// The side of a cell, in pixels. Changes in cells that touch belong to one region, so the letters
/// of a line do.
const CELL_SIDE: usize = 12;

#[derive(Clone, Copy)]
struct Changes {
    bounds: PixelBox,
    count: usize,
}

impl Changes {
    fn add(&mut self, other: Self) {
        self.bounds = self.bounds.union(other.bounds);
        self.count += other.count;
    }
}

/// The changes in each cell that has any, by the cell's row and column.
#[derive(Default)]
pub struct Cells(BTreeMap<(usize, usize), Changes>);

impl Cells {
    /// Notes the changed pixels of one row, which are given from left to right.
    pub fn add_row(&mut self, y: usize, columns: &[usize]) {
        for group in columns.chunk_by(|a, b| a / CELL_SIDE == b / CELL_SIDE) {
            let (first, last) = (group[0], group[group.len() - 1]);
            let changes = Changes {
                bounds: PixelBox::of_pixel(first, y).union(PixelBox::of_pixel(last, y)),
                count: group.len(),
            };
            self.0
                .entry((y / CELL_SIDE, first / CELL_SIDE))
                .and_modify(|cell| cell.add(changes))
                .or_insert(changes);
        }
    }

    /// Returns the box of each region, the one with the most changed pixels first.
    pub fn into_regions(mut self) -> Vec<PixelBox> {
        let mut regions = Vec::new();
        while let Some((start, mut region)) = self.0.pop_first() {
            let mut reached = vec![start];
            while let Some((row, column)) = reached.pop() {
                for row in row.saturating_sub(1)..=row + 1 {
                    for column in column.saturating_sub(1)..=column + 1 {
                        if let Some(changes) = self.0.remove(&(row, column)) {
                            region.add(changes);
                            reached.push((row, column));
                        }
                    }
                }
            }
            regions.push(region);
        }
        regions.sort_by_key(|region| Reverse(region.count));
        regions.iter().map(|region| region.bounds).collect()
    }
}
