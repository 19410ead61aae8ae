// The root package installs this in place of `ssh2`, which Testcontainers loads and the compat suite never calls.
// The install scripts of `ssh2` and of its `cpu-features` run node-gyp, which downloads Node's headers and starts a
// compiler. They would run in every install from a clone or a git URL, because those install the devDependencies.
exports.Client = function Client() {
  throw new Error(
    'SSH is not installed, so the container engine must run on this machine. Check DOCKER_HOST.',
  );
};
