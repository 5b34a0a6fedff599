"""Drafts a persona from a CV, a LinkedIn export or the owner's pages, for the owner to approve."""
