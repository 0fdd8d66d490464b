"""The site's files, in a folder or in S3. A key always names the same content."""
