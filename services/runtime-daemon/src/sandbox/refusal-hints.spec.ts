import { refusalHints } from './refusal-hints.js';

const mount = (kind, place, source = place) => ({ kind, place, source, isDirectory: true });
const sight = {
  layout: {
    mounts: [
      mount('readable', '/usr'),
      mount('writable', '/tmp', '/own/tmp'),
      mount('writable', '/home/a', '/own/home'),
      mount('writable', '/home/a/runs/1'),
    ],
    links: [],
  },
  homePlace: '/home/a',
  unallowable: ['/home/a/runs', '/home/a/.retinue'],
  isOwners: false,
};

it.each([
  ['cat: /srv/data/x.csv: No such file or directory', '--allow-path /srv/data/x.csv.'],
  ["Error: ENOENT: no such file or directory, open '/home/a/.kube/config'", '--allow-path /home/a/.kube/config.'],
  ['File does not exist: ~/notes.md.', '--allow-path /home/a/notes.md.'],
  ["touch: cannot touch '/usr/local/x': Read-only file system", '--allow-path /usr/local/x:rw.'],
  ['Error: connect EHOSTUNREACH 10.1.2.3:5432', '--allow-host 10.1.2.3:5432.'],
  ['ssh: connect to host 192.168.1.9 port 22: No route to host', '--allow-host 192.168.1.9:22.'],
])('names the flag for %s', (output, flag) =>
  expect(refusalHints(output, sight)).toEqual([expect.stringContaining(flag)]),
);

it.each([
  'cat: /home/a/runs/1/typo: No such file or directory',
  'cat: /home/a/.retinue/config.json: No such file or directory',
  '/bin/sh: 1: frobnicate: not found',
  'ls: /tmp/x: No such file or directory',
  'GET /api/users 404 Not Found',
  'https://example.com/home/page: not found',
  "curl: (7) Failed to connect to 127.0.0.1 port 3000: Couldn't connect to server",
  'connect to 198.51.100.1 port 22: No route to host',
  'Reading /srv/data/x.csv',
])('says nothing of %s', (output) => expect(refusalHints(output, sight)).toEqual([]));
