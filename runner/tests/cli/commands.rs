//! Commands as people write them: launchers, ranks, progress bars and hash seeds.
