import type { AuditRecord } from '@retinue/contracts';

const ID_KEY = /(^|_)(ids?|hash)$|^copied_from$/;

/** Puts a record's details on one line. An id is replaced by its name, and left to the record's dialog if it has none. */
export function summaryOf({ details, names = {} }: AuditRecord): string {
  // The agent has a column of its own, and a thing that the record itself names is not named twice.
  const { agent_id: _agent, email, ...rest } = details;
  const shown = 'user_id' in rest && (rest.user_id as string) in names ? rest : { email, ...rest };
  return Object.entries(shown)
    .map(([key, value]) => {
      const items = [value ?? []].flat().map((item) => (typeof item === 'string' ? item : JSON.stringify(item)));
      const texts = ID_KEY.test(key)
        ? items.map((id) => names[id]).filter((name) => name && name !== details.name)
        : items;
      return texts.length > 0 && `${key.replace(/_id(s?)$/, '$1')}: ${(texts as string[]).join(', ')}`;
    })
    .filter(Boolean)
    .join(' · ');
}
