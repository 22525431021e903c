//! Applies Patches to the working tree and takes them back.
