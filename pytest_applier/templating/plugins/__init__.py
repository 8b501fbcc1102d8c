"""The filters, tests and lookups that are modelled."""
