"""For whoever runs the server: health, metrics, backups and the deletion of old files."""
