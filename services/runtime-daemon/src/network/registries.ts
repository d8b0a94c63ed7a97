import { words } from '@retinue/harnesses';

/** The public package registries, and the hosts that serve their files, which a restricted run may reach too. */
export const PACKAGE_REGISTRIES = words(`
  registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com jsr.io npm.jsr.io nodejs.org
  pypi.org files.pythonhosted.org conda.anaconda.org repo.anaconda.com
  crates.io index.crates.io static.crates.io static.rust-lang.org
  proxy.golang.org sum.golang.org
  repo.maven.apache.org repo1.maven.org plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org
  rubygems.org index.rubygems.org api.nuget.org repo.packagist.org packagist.org repo.hex.pm builds.hex.pm pub.dev`);
