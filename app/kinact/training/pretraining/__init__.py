"""Builders of the files in `kinact_models`. Their fitting modules need the `pretrain` dependency group."""
