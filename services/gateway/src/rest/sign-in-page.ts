import { createHash } from 'node:crypto';
import { redeemSignInLink } from '@retinue/contracts';

/** The code is in the fragment, so it reaches no log; and it is spent by a click, so a link preview cannot use it up. */
const SCRIPT = `
const [button, output] = document.querySelectorAll('button, pre');
button.onclick = async () => {
  button.disabled = true;
  const response = await fetch('.${redeemSignInLink.path}', {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ code: location.hash.slice(1) }),
  });
  const reply = await response.json();
  output.textContent = response.ok
    ? 'A personal token for ' + reply.user.email + ', shown this once:\\n\\n' + reply.token +
      '\\n\\nSend it as a bearer token, or paste it into:\\n\\nretinue --server-url ' + location.origin + ' login --token'
    : reply.detail;
};`;

const STYLE = `
:root { color-scheme: light dark; font: 16px/1.5 system-ui; }
body { max-width: 42rem; margin: 15vh auto; padding: 0 1rem; }
button { font: inherit; padding: 0.4rem 1rem; }
pre { white-space: pre-wrap; overflow-wrap: anywhere; }`;

const allow = (source: string): string => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;

export const SIGN_IN_POLICY = `default-src 'none'; connect-src 'self'; frame-ancestors 'none'; script-src ${allow(SCRIPT)}; style-src ${allow(STYLE)}`;

export const SIGN_IN_PAGE = `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<title>Sign in to Retinue</title>
<style>${STYLE}</style>
<h1>Sign in to Retinue</h1>
<p>This link works once. It gives you a personal token for the command line and the API.</p>
<button>Get my token</button>
<pre role="status"></pre>
<script>${SCRIPT}</script>
</html>`;
