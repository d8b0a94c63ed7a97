import { join } from 'node:path';
import { findProgram, packageCache } from '@retinue/system-packages';
import { chromium, type Browser, type BrowserContextOptions, type Page } from 'playwright-core';
import type { StackClient, TestPerson } from './stack-client.js';

const PATIENCE_MS = 30_000;

/** On a system with no fonts they are unpacked beside Chromium, which would otherwise draw no text at all. */
function unpackedFonts(programPath: string): Record<string, string> {
  if (!programPath.startsWith(packageCache())) return {};
  const root = join(programPath, '../../../..');
  return { FONTCONFIG_PATH: join(root, 'etc/fonts'), XDG_DATA_HOME: join(root, 'usr/share') };
}

/** Headless Chromium, pointed at a stack's console. */
export class ConsoleBrowser {
  /** What pages have thrown, and what the Content-Security-Policy has refused. */
  readonly faults: string[] = [];

  private constructor(
    private readonly stack: StackClient,
    private readonly browser: Browser,
  ) {}

  static async start(stack: StackClient): Promise<ConsoleBrowser> {
    if (process.env.TIER === 'quick') throw new Error('The quick tests have no browser. Mark this test as slow.');
    const program = process.env.CHROMIUM ? { path: process.env.CHROMIUM, env: {} } : findProgram('chromium');
    if (!program) throw new Error('Install chromium, or set CHROMIUM to the path of a browser that is built on it.');
    const browser = await chromium.launch({
      executablePath: program.path,
      env: { ...process.env, ...program.env, ...unpackedFonts(program.path) },
      args: ['--disable-gpu', '--disable-quic'],
    });
    return new ConsoleBrowser(stack, browser);
  }

  /** A browser profile of its own. A path that starts with no slash is in the person's workspace. */
  async open(person: TestPerson | undefined, path = '', options: BrowserContextOptions = {}): Promise<Page> {
    const slug = person && (await person.api.getWorkspace()).slug;
    const context = await this.browser.newContext({
      baseURL: slug ? `${this.stack.url}/w/${slug}/` : this.stack.url,
      viewport: { width: 1360, height: 850 },
      locale: 'en-GB',
      storageState: person && (await this.sessionOf(person)),
      ...options,
    });
    context.setDefaultTimeout(PATIENCE_MS);
    context.on('weberror', (thrown) => this.faults.push(String(thrown.error().stack)));
    context.on('console', (message) => {
      // A refused request is logged too, and tests cause those on purpose.
      if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
        this.faults.push(message.text());
    });
    const page = await context.newPage();
    await page.goto(path);
    return page;
  }

  async closePages(): Promise<void> {
    await Promise.all(this.browser.contexts().map((context) => context.close()));
  }

  stop(): Promise<void> {
    return this.browser.close();
  }

  private async sessionOf({ email }: TestPerson) {
    const code = await this.stack.signInCode(email);
    const response = await fetch(`${this.stack.url}/api/v1/sign-in/link`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ code, session: true }),
    });
    const [name = '', value = ''] = response.headers.get('set-cookie')!.split(/[=;]/);
    const { token } = (await response.json()) as { token: string };
    return {
      cookies: [
        {
          name,
          value,
          domain: '127.0.0.1',
          path: '/api/',
          expires: -1,
          httpOnly: true,
          secure: false,
          sameSite: 'Strict' as const,
        },
      ],
      origins: [{ origin: this.stack.url, localStorage: [{ name: 'session', value: token }] }],
    };
  }
}
