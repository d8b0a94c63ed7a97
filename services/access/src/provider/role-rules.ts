import type { Role } from '@retinue/contracts';
import { domainOf, type Identity } from './claims.js';

export interface RoleRule {
  kind: 'group' | 'domain';
  /** A domain is in lower case. A group's name is taken as it is, since a provider may tell two apart by case. */
  value: string;
  slug: string;
  role: Role;
}

const RANKED: Role[] = ['owner', 'admin', 'member'];
const RULE = /^(group|domain)\s*:(.*\S)\s*=\s*([\w-]+)\s*:\s*(owner|admin|member)$/i;

export const highest = (roles: (Role | null | undefined)[]): Role | undefined =>
  RANKED.find((role) => roles.includes(role));

function readDomain(setting: string, text: string): string {
  const domain = text.trim().replace(/^@/, '').toLowerCase();
  if (!/^[\p{L}\p{N}.-]+$/u.test(domain))
    throw new Error(`${setting} has "${text.trim()}", which is not a domain such as example.com.`);
  return domain;
}

export const readDomains = (setting: string, text = ''): string[] =>
  (text.match(/[^\s,;]+/g) ?? []).map((domain) => readDomain(setting, domain));

/** Rules are not separated by commas, which a directory's group names hold. */
export function readRoleRules(text: string): RoleRule[] {
  const lines = text.split(/[;\n]/).map((line) => line.trim());
  return lines.filter(Boolean).map((line) => {
    const [, kind = '', value = '', slug = '', role] = RULE.exec(line) ?? [];
    // Read as one group's name, two rules with a comma between them would silently match nobody.
    if (!role || /=[\w\s-]+:\s*(owner|admin|member)\b/i.test(value)) {
      throw new Error(
        `RETINUE_OIDC_ROLES has "${line}". Write rules as group:NAME=WORKSPACE:ROLE or domain:NAME=WORKSPACE:ROLE, ` +
          'with ";" between them. A role is owner, admin or member.',
      );
    }
    const grant = { slug: slug.toLowerCase(), role: role.toLowerCase() as Role };
    return kind.toLowerCase() === 'group'
      ? { kind: 'group', value: value.trim(), ...grant }
      : { kind: 'domain', value: readDomain('RETINUE_OIDC_ROLES', value), ...grant };
  });
}

export const rulesMetBy = ({ email, groups }: Pick<Identity, 'email' | 'groups'>, rules: RoleRule[]): RoleRule[] =>
  rules.filter(({ kind, value }) => (kind === 'group' ? groups.includes(value) : domainOf(email) === value));
