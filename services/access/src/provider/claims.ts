import { isRecord, RetinueError } from '@retinue/contracts';
import { isEmail } from 'class-validator';

export type Claims = Record<string, unknown>;

/** The provider vouches for all of this. */
export interface Identity {
  issuer: string;
  subject: string;
  /** The provider has verified this address. */
  email: string;
  name: string | undefined;
  groups: string[];
}

const GOOGLE = /^(https:\/\/)?accounts\.google\.com$/;
const MAX_NAME_LENGTH = 100;

export const refused = (why: string): RetinueError => new RetinueError('sign_in_refused', why);
export const domainOf = (email: string): string => email.slice(email.lastIndexOf('@') + 1);

/** Entra ID has no `email_verified`, and says the same in `xms_edov`. */
const verification = (claims: Claims): unknown => claims.email_verified ?? claims.xms_edov;
/** Providers write the flag in all of these ways. */
const YES: unknown[] = [true, 'true', 'True', '1', 1];
export const speaksOfEmail = (claims: Claims): boolean => 'email' in claims && verification(claims) !== undefined;

/** An address and its verification are read from one source, so that the word on one address cannot cover another. */
function verifiedEmail(issuer: string, claims: Claims | undefined, trustedDomains: string[]): string {
  if (typeof claims?.email !== 'string' || !isEmail(claims.email, { require_tld: false }))
    throw refused('The provider gave no email address for you. Tell the operator.');
  // Unicode's lower case would turn some other letters, such as the Kelvin sign, into someone else's ASCII.
  const email = claims.email.replaceAll(/[A-Z]/g, (letter) => letter.toLowerCase());
  if (!YES.includes(verification(claims)) && !trustedDomains.includes(domainOf(email))) {
    throw refused(
      `The provider gave no verified email address for you. Verify ${email} there. If only its admins can set addresses, ` +
        'the operator can list the domain in RETINUE_OIDC_TRUSTED_DOMAINS.',
    );
  }
  // Anyone can open a private Google account under a work address, and keeps it after leaving.
  if (GOOGLE.test(issuer) && !claims.hd && domainOf(email) !== 'gmail.com')
    throw refused(`${email} is a private Google account. Use one that your organisation manages.`);
  return email;
}

/** Providers leave the claim out for someone in no group. */
function groupsIn(sources: Claims[], claim: string): string[] {
  const groups = sources.find((claims) => claim in claims)?.[claim];
  if (groups === undefined && sources.some(({ _claim_names }) => isRecord(_claim_names) && claim in _claim_names))
    throw refused('You are in more groups than the provider will list. The operator can have it list fewer.');
  return [groups].flat().filter((group) => typeof group === 'string');
}

interface Reading {
  /** This is absent if groups are of no use. */
  groupsClaim?: string;
  /** An address at one of these needs no flag. Okta, for one, sets none for accounts that come from a directory. */
  trustedDomains?: string[];
}

/** @param sources The ID token's claims, and then the UserInfo endpoint's if it was asked. */
export function identityFrom(
  sources: [Claims & { iss: string; sub: string }, ...Claims[]],
  { groupsClaim, trustedDomains = [] }: Reading = {},
): Identity {
  const [{ iss: issuer, sub: subject }] = sources;
  const name = sources.map((claims) => claims.name).find((value) => typeof value === 'string') ?? '';
  return {
    issuer,
    subject,
    email: verifiedEmail(
      issuer,
      sources.find(speaksOfEmail) ?? sources.find((claims) => 'email' in claims),
      trustedDomains,
    ),
    name:
      name
        .replaceAll(/\p{Cc}/gu, ' ')
        .trim()
        .slice(0, MAX_NAME_LENGTH)
        .toWellFormed() || undefined,
    groups: groupsClaim ? groupsIn(sources, groupsClaim) : [],
  };
}
