usage:
  desc: Install the methprog package first, since its rules call it. config/README.md describes the settings.
  software-stack-deployment:
    conda: true
  report: true
