"""An interpreter for Ansible plays and tasks. It knows nothing of the applier role, and executes no command."""
