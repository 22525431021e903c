//! Ratings and the figures made from them.
