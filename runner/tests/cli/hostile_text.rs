//! Users' names stay inside the line that mentions them, and offered commands work as they are shown.
