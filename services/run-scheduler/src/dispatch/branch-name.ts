/** Letters and digits of any script stay. Whatever git might refuse in a branch's name becomes a hyphen. */
export function branchNameOf(agentName: string, conversationId: string): string {
  const words = agentName
    .normalize('NFC')
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu) ?? ['agent'];
  const slug = [...words.join('-')].slice(0, 40).join('').replace(/-$/, '');
  return `agent/${slug}/${conversationId.slice(0, 8)}`;
}
