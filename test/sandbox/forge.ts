import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createListener } from 'node:net';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { findProgram, sibling } from '@retinue/system-packages';
import { listenAs, SSH_ALIAS } from '@retinue/testing';
import { git } from '../daemon/git.js';

export const PASSWORD = 'forge-password-marker';
const AUTHORIZATION = `Basic ${btoa(`owner:${PASSWORD}`)}`;

/** A git host on the private network: a real sshd, git's own HTTP backend behind a password, and an LFS store. */
export class Forge {
  /** By repository and object. */
  largeFiles = new Map();
  servers = [];

  constructor(parent) {
    this.directory = join(parent, 'forge');
    this.root = join(this.directory, 'repositories');
    mkdirSync(this.root, { recursive: true });
  }

  async start() {
    const serve = async (host) => {
      const server = createServer((request, response) => void this.answer(request, response, host));
      this.servers.push(server);
      return `http://${host}:${await listenAs(host, server)}`;
    };
    this.http = await serve('private.test');
    this.publicHttp = await serve('public.test');
    await this.startSsh();
    return this;
  }

  stop() {
    for (const server of this.servers) server.close().closeAllConnections?.();
  }

  /** A bare repository with one commit. */
  create(name, files, submodules = {}) {
    const [path, work] = [join(this.root, name), join(this.directory, randomUUID())];
    git(this.directory, 'init', '--initial-branch=main', work);
    const modules = Object.entries(submodules).map(
      ([at, { url }]) => `[submodule "${at}"]\npath = ${at}\nurl = ${url}\n`,
    );
    for (const [file, content] of Object.entries({ ...files, '.gitmodules': modules.join('') }))
      writeFileSync(join(work, file), content);
    git(work, 'add', '--all');
    for (const [at, { commit }] of Object.entries(submodules))
      git(work, 'update-index', '--add', '--cacheinfo', `160000,${commit},${at}`);
    git(work, 'commit', '--message=First');
    git(this.directory, 'clone', '--bare', work, path);
    git(path, 'config', 'http.receivepack', 'true');
    const hook = (hookName, script) =>
      writeFileSync(join(path, 'hooks', hookName), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return { name, path, hook, commit: git(path, 'rev-parse', 'HEAD'), git: (...args) => git(path, ...args) };
  }

  /** One sshd for each connection, as an account that exists only in its own namespace. */
  async startSsh() {
    const [bwrap, sshd, ssh] = ['bwrap', 'sshd', 'ssh'].map(findProgram);
    const file = (name, content) => {
      const path = join(this.directory, name);
      mkdirSync(dirname(path), { recursive: true });
      if (content) writeFileSync(path, content);
      return path;
    };
    for (const name of ['host', 'owner'])
      execFileSync(sibling(ssh, 'ssh-keygen').path, ['-q', '-t', 'ed25519', '-N', '', '-f', file(name)]);
    this.key = readFileSync(file('owner'), 'utf8');
    this.knownHosts = `* ${readFileSync(file('host.pub'), 'utf8')}`;
    const grant = `{"href":"${this.http}/%s/info/lfs","header":{"Authorization":"${AUTHORIZATION}"}}`;
    chmodSync(file('bin/git-lfs-authenticate', `#!/bin/sh\nprintf '${grant}' "$1"\n`), 0o755);
    const settings = `HostKey ${file('host')}\nAuthorizedKeysFile ${file('owner.pub')}\nStrictModes no\nUsePAM no
      PasswordAuthentication no\nKexAlgorithms curve25519-sha256\nSetEnv PATH=${file('bin')}:/usr/bin:/bin\n`;
    const words = [
      ...'--dev-bind / / --unshare-user --uid 4242 --gid 4242 --die-with-parent --ro-bind'.split(' '),
      file('passwd', `git:*:4242:4242::${this.root}:/bin/sh\n`),
      '/etc/passwd',
      sshd.path,
      '-i',
      '-f',
      file('sshd_config', settings),
      '-E',
      file('sshd.log'),
    ];
    const listener = createListener({ pauseOnConnect: true }, (socket) => {
      const env = { ...bwrap.env, ...sshd.env };
      spawn(bwrap.path, words, { env, stdio: [socket, socket, 'ignore'] }).on('exit', () => socket.destroy());
    });
    this.servers.push(listener);
    const port = await listenAs('private.test', listener);
    this.ssh = `git@${SSH_ALIAS}:`;
    this.sshCommand = (home) =>
      `${ssh.path} -p ${port} -i ${home}/.ssh/key -o IdentitiesOnly=yes -o UserKnownHostsFile=${home}/.ssh/known_hosts`;
  }

  async answer(request, response, host) {
    const body = await buffer(request);
    if (host === 'private.test' && request.headers.authorization !== AUTHORIZATION)
      return response.writeHead(401, { 'www-authenticate': 'Basic realm="forge"' }).end();
    const { pathname, search } = new URL(request.url, this.http);
    const [, name, rest] = /^\/(.*)\/info\/lfs\/(.*)$/.exec(pathname) ?? [];
    if (name) return this.answerLfs(request, response, { name, rest, body });
    if (!existsSync(join(this.root, pathname.replace(/\.git\/.*/, '.git')))) return response.writeHead(404).end();
    const backend = spawn('git', ['http-backend'], {
      env: {
        PATH: process.env.PATH,
        GIT_PROJECT_ROOT: this.root,
        GIT_HTTP_EXPORT_ALL: '1',
        PATH_INFO: pathname,
        QUERY_STRING: search.slice(1),
        REQUEST_METHOD: request.method,
        CONTENT_TYPE: request.headers['content-type'],
        HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
        GIT_PROTOCOL: request.headers['git-protocol'],
      },
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    backend.stdin.on('error', () => undefined).end(body);
    const reply = await buffer(backend.stdout);
    const split = reply.indexOf('\r\n\r\n');
    const type = /^Content-Type: (.*)\r?$/m.exec(reply.subarray(0, split).toString())?.[1] ?? 'text/plain';
    return response.writeHead(200, { 'content-type': type }).end(reply.subarray(split + 4));
  }

  answerLfs(request, response, { name, rest, body }) {
    if (request.method === 'PUT') return (this.largeFiles.set(`${name} ${rest}`, body), response.end());
    if (request.method === 'GET') return response.end(this.largeFiles.get(`${name} ${rest}`));
    if (rest !== 'objects/batch') return response.writeHead(404).end();
    const { operation, objects } = JSON.parse(body);
    const answers = objects.map(({ oid, size }) => {
      if (operation === 'download' && !this.largeFiles.has(`${name} ${oid}`))
        return { oid, size, error: { code: 404, message: 'No such object' } };
      const action = { href: `${this.http}/${name}/info/lfs/${oid}`, header: { Authorization: AUTHORIZATION } };
      return { oid, size, actions: { [operation]: action } };
    });
    return response
      .writeHead(200, { 'content-type': 'application/vnd.git-lfs+json' })
      .end(JSON.stringify({ objects: answers }));
  }
}
