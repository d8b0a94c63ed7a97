/** Builds a statement's conditions from the filters that were given. Each `?` stands for its filter's value. */
export function conditionsOf(filters: Record<string, unknown>, parameters: unknown[]): string {
  return Object.entries(filters)
    .filter(([, value]) => value !== undefined)
    .map(([condition, value]) => {
      const index = parameters.push(value);
      return `AND ${condition.replaceAll('?', () => `$${index}`)}`;
    })
    .join(' ');
}
