import { redeemSignInLink } from '@retinue/contracts';
import { hashSource } from './html.js';

/** A link's code is in its fragment, so it reaches no log; and only a click spends it, so a preview cannot use it up. */
const SCRIPT = `
const [output, button] = [document.querySelector('pre'), document.querySelector('button')];
if (!button) output.textContent = /^#[\\w-]+$/.test(location.hash) ? "retinue join '" + location.origin + location.pathname + location.hash + "'" : 'This link is incomplete.';
else button.onclick = async () => {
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

export const LINK_PAGE_POLICY = `default-src 'none'; connect-src 'self'; frame-ancestors 'none'; script-src ${hashSource(SCRIPT)}; style-src ${hashSource(STYLE)}`;

const page = (title: string, body: string): string => `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<title>${title}</title>
<style>${STYLE}</style>
<h1>${title}</h1>
${body}
<pre role="status"></pre>
<script>${SCRIPT}</script>
</html>`;

export const SIGN_IN_PAGE = page(
  'Sign in to Retinue',
  '<p>This link works once. It gives you a personal token for the command line and the API.</p><button>Get my token</button>',
);

export const JOIN_PAGE = page(
  'Join a Retinue workspace',
  '<p>You have been invited. To accept, run this within seven days:</p>',
);
