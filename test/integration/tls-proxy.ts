import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { findProgram } from '@retinue/system-packages';
import { temporaryDirectory, until } from '@retinue/testing';
import { execa } from 'execa';

/** These are the directives that docs/deploying.md gives. */
const DIRECTIVES = `
  proxy_http_version 1.1;
  proxy_set_header Host $http_host;
  proxy_set_header Upgrade $http_upgrade;
  proxy_set_header Connection $http_connection;
  proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
  proxy_set_header X-Forwarded-Proto $scheme;
  client_max_body_size 0;`;

/** A real nginx that ends TLS for servers on loopback, with a certificate of its own making for `localhost`. */
export class TlsProxy {
  directory = temporaryDirectory();
  certificate = join(this.directory, 'certificate.pem');

  static async create() {
    const proxy = new TlsProxy();
    await execa({ cwd: proxy.directory })`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes
      -subj /CN=localhost -addext subjectAltName=DNS:localhost -keyout key.pem -out certificate.pem`;
    return proxy;
  }

  /** @param upstreams For each port to listen on, the URL of the server behind it. */
  async start(upstreams) {
    const servers = Object.entries(upstreams).map(
      ([port, url]) =>
        `server { listen 127.0.0.1:${port} ssl; location / { proxy_pass ${new URL(url).origin}; ${DIRECTIVES} } }`,
    );
    const temporaries = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((use) => `${use}_temp_path ${use};`);
    writeFileSync(
      join(this.directory, 'nginx.conf'),
      `daemon off; master_process off; pid nginx.pid; events {}
       http { access_log off; ssl_certificate certificate.pem; ssl_certificate_key key.pem;
         ${[...temporaries, ...servers].join('\n')} }`,
    );
    const { path, env } = findProgram('nginx');
    this.process = execa(path, ['-p', this.directory, '-c', 'nginx.conf', '-e', 'stderr'], {
      env,
      reject: false,
      stderr: process.env.SHOW_LOGS ? 'inherit' : 'ignore',
    });
    await until('nginx', () => {
      const socket = connect(Number(Object.keys(upstreams)[0]), '127.0.0.1');
      return once(socket, 'connect')
        .catch(() => false)
        .finally(() => socket.destroy());
    });
  }

  async stop() {
    this.process?.kill('SIGKILL');
    await this.process;
    rmSync(this.directory, { recursive: true });
  }
}
