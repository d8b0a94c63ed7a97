import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer as createTlsServer } from 'node:tls';
import { findProgram } from '@retinue/system-packages';
import { listenAs, ownPort, temporaryDirectory, until } from '@retinue/testing';
import { execa } from 'execa';

/** The proxy's own connections come from this address. */
const SOURCE = '127.0.0.9';
export const PROXY_PASSWORD = 'proxy-password-0123';

/** A real Tinyproxy that asks for a password, and the hosts behind it, which accept nobody else. */
export class ForwardProxy {
  directory = temporaryDirectory();
  certificate = join(this.directory, 'certificate.pem');
  key = join(this.directory, 'key.pem');
  fronts = [];

  async start(moreSettings = '') {
    const port = await ownPort();
    this.url = `http://team:${PROXY_PASSWORD}@127.0.0.1:${port}`;
    const settings = join(this.directory, 'tinyproxy.conf');
    writeFileSync(
      settings,
      `Port ${port}\nListen 127.0.0.1\nBind ${SOURCE}\nBasicAuth team ${PROXY_PASSWORD}\n${moreSettings}\n`,
    );
    await execa`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=public.test
      -addext subjectAltName=DNS:public.test -keyout ${this.key} -out ${this.certificate}`;
    const { path, env } = findProgram('tinyproxy');
    this.process = execa(path, ['-d', '-c', settings], { env, reject: false });
    await until('the proxy', () => {
      const socket = connect(port, '127.0.0.1');
      return once(socket, 'connect')
        .catch(() => false)
        .finally(() => socket.destroy());
    });
    return this;
  }

  get env() {
    return { HTTPS_PROXY: this.url, http_proxy: this.url, NODE_EXTRA_CA_CERTS: this.certificate };
  }

  /** Gives a server on loopback another address, behind the proxy. */
  async hide(url, scheme = 'https', host = 'public.test') {
    const { port, pathname } = new URL(url);
    const relay = (socket) =>
      socket.remoteAddress === SOURCE
        ? pipeline(socket, connect(Number(port), '127.0.0.1'), socket, () => {})
        : socket.destroy();
    const tls = { key: readFileSync(this.key), cert: readFileSync(this.certificate) };
    const front = scheme === 'https' ? createTlsServer(tls, relay) : createServer(relay);
    this.fronts.push(front);
    return `${scheme}://${host}:${await listenAs(host, front)}${pathname.replace(/\/$/, '')}`;
  }

  async stop() {
    for (const front of this.fronts) front.close();
    this.process?.kill('SIGKILL');
    await this.process;
    rmSync(this.directory, { recursive: true });
  }
}
