//! Code that depends on the operating system.

pub mod confinement;
pub mod descriptors;
pub mod name_service;
pub mod unix;
