/** A registry with one small package for each package manager. */
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { listenAs } from '@retinue/testing';
import { execa } from 'execa';
import { pack } from 'tar-stream';
import { ZipFile } from 'yazl';

async function tarball(folder, files) {
  const archive = pack();
  for (const [name, content] of Object.entries(files)) archive.entry({ name: `${folder}/${name}` }, content);
  archive.finalize();
  return gzipSync(await buffer(archive));
}

function zip(files) {
  const archive = new ZipFile();
  for (const [name, content] of Object.entries(files)) archive.addBuffer(Buffer.from(content), name);
  archive.end();
  return buffer(archive.outputStream);
}

async function npmPackage(origin, name) {
  const manifest = { name, version: '1.0.0', bin: { 'greet-npm': 'bin.js' } };
  const archive = await tarball('package', {
    'package.json': JSON.stringify(manifest),
    'index.js': `module.exports = 'hello from ${name}';`,
    'bin.js': "#!/usr/bin/env node\nconsole.log(require('./index.js'));",
  });
  const path = `/npm/${name}/-/greet-1.0.0.tgz`;
  const dist = { tarball: origin + path, shasum: createHash('sha1').update(archive).digest('hex') };
  return {
    [`/npm/${name}`]: { name, 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': { ...manifest, dist } } },
    [path]: archive,
  };
}

async function packagesAt(origin) {
  const wheel = 'greet-1.0-py3-none-any.whl';
  const crate = await tarball('greet-1.0.0', {
    'Cargo.toml': '[package]\nname = "greet"\nversion = "1.0.0"\nedition = "2021"\n',
    'src/lib.rs': 'pub const TEXT: &str = "hello from cargo";',
  });
  const cksum = createHash('sha256').update(crate).digest('hex');
  const goModule = 'module example.com/greet\n';
  return {
    ...(await npmPackage(origin, 'greet')),
    ...(await npmPackage(origin, '@team/greet')),
    '/pypi/simple/greet/': `<!DOCTYPE html><a href="../../files/${wheel}">${wheel}</a>`,
    [`/pypi/files/${wheel}`]: await zip({
      'greet.py': "def main(): print('hello from pip')",
      'greet-1.0.dist-info/METADATA': 'Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n',
      'greet-1.0.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
      'greet-1.0.dist-info/entry_points.txt': '[console_scripts]\ngreet-pip = greet:main\n',
      'greet-1.0.dist-info/RECORD': '',
    }),
    '/cargo/index/config.json': { dl: `${origin}/cargo/crates`, 'auth-required': true },
    '/cargo/index/gr/ee/greet': { name: 'greet', vers: '1.0.0', deps: [], cksum, features: {}, yanked: false },
    '/cargo/crates/greet/1.0.0/download': crate,
    '/go/example.com/greet/@v/v1.0.0.info': { Version: 'v1.0.0' },
    '/go/example.com/greet/@v/v1.0.0.mod': goModule,
    '/go/example.com/greet/@v/v1.0.0.zip': await zip({
      'example.com/greet@v1.0.0/go.mod': goModule,
      'example.com/greet@v1.0.0/greet.go': 'package greet\n\nconst Text = "hello from go"\n',
    }),
    '/maven/example/greet/1/greet-1.pom': `<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId>
      <artifactId>greet</artifactId><version>1</version><packaging>pom</packaging>
      <properties><greeting>hello from maven</greeting></properties></project>`,
  };
}

/**
 * It wants this `authorization` of every request, and notes each one.
 * @param folder Where to keep its certificate, if it is to speak TLS.
 */
export async function startRegistry(host, authorization, folder) {
  const [key, certificate] = ['key', 'pem'].map((ending) => folder && join(folder, `${host}.${ending}`));
  if (folder)
    await execa`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${key} -out ${certificate}
      -subj /CN=${host} -addext subjectAltName=DNS:${host}`;
  const server = folder
    ? https.createServer({ key: readFileSync(key), cert: readFileSync(certificate) })
    : http.createServer();
  const origin = `${folder ? 'https' : 'http'}://${host}:${await listenAs(host, server)}`;
  const packages = await packagesAt(origin);
  const requests = [];
  server.on('request', ({ method, url, headers }, response) => {
    requests.push({ method, url, authorization: headers.authorization });
    if (headers.authorization !== authorization) return response.writeHead(401).end('who are you?');
    const credential = authorization.replace(/^Basic (.*)/, (_, encoded) => atob(encoded));
    // A careless registry, which repeats what it was sent.
    if (url === '/npm/careless')
      return response
        .writeHead(302, {
          location: `${origin.replace('//', `//${credential}@`)}/npm/greet?auth=${encodeURIComponent(credential)}`,
          'set-cookie': 'session=planted-session',
          'content-encoding': 'gzip',
        })
        .end(gzipSync(`you sent ${authorization}, which is ${credential}`));
    const found = packages[decodeURIComponent(url)];
    if (!found) return response.writeHead(404).end('not here');
    const isText = typeof found === 'string';
    const type = Buffer.isBuffer(found) ? 'application/octet-stream' : isText ? 'text/html' : 'application/json';
    return response
      .writeHead(200, { 'content-type': type })
      .end(isText || Buffer.isBuffer(found) ? found : JSON.stringify(found));
  });
  return { origin, certificate, requests, stop: () => server.close().closeAllConnections() };
}
