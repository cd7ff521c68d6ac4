"""The one place where input is checked and prepared. `prepare` lists the steps."""
