import { RetinueError } from '@retinue/contracts';

/** Counts code points, as the API's limits do. */
export const cut = (text: string, max: number): string =>
  text.length <= max
    ? text
    : Array.from(text.slice(0, 2 * max))
        .slice(0, max)
        .join('');

export function assertNotBlank(content: string): void {
  if (!content.trim()) throw RetinueError.invalid('content', 'must not be blank');
}
