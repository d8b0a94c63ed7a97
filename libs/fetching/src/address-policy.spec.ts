import { addressPolicy } from './address-policy.js';

it.each(['8.8.8.8', '172.32.0.1', '2606:4700::1', '::ffff:8.8.8.8', '64:ff9b::808:808'])('%s is public', (address) => {
  expect(addressPolicy([])(address)).toBe(true);
});

it.each(
  `0.0.0.0 127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 192.0.2.1 224.0.0.1
  255.255.255.255 168.63.129.16 :: ::1 fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::ffff:7f00:1 ::7f00:1
  64:ff9b::a00:1 2002:7f00:1:: 2001:db8::1 example.com 0x8.8.8.8`.split(/\s+/),
)('%s is refused', (address) => {
  expect(addressPolicy([])(address)).toBe(false);
});

it('allows exactly what the operator lists', () => {
  const mayReach = addressPolicy(['10.1.0.0/16', ' 192.168.0.5', 'fd00::/8']);
  const addresses = ['10.1.2.3', '::ffff:10.1.2.3', '192.168.0.5', 'fd12::1', '10.2.0.1', '192.168.0.6', '::1'];
  expect(addresses.filter(mayReach)).toEqual(addresses.slice(0, 4));
});

it.each(['intranet', '10/8', '10.0.0.0/33', ''])('rejects %j as an allowed network', (network) => {
  expect(() => addressPolicy([network])).toThrow('neither an IP address nor a CIDR range');
});
