"""An interpreter for Ansible tasks. It knows nothing of the applier role, and executes no command."""
