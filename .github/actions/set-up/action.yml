name: Set up
description: Installs Rust, and lets a browser make its sandbox.
runs:
  using: composite
  steps:
    # The version is fixed, because each new clippy has new warnings.
    - run: |
        rustup toolchain install 1.95.0 --profile minimal --component rustfmt,clippy --no-self-update
        rustup default 1.95.0
      shell: bash
    # Ubuntu's AppArmor refuses user namespaces to a browser that has no profile.
    - if: runner.os == 'Linux'
      run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      shell: bash
