"""What the stages run on: compiled kernels, threads, progress, a web server and the install itself."""
