"""A site as one archive: a gzipped tar of plain files and folders, which opens with a manifest."""
