const withoutSpace = (text: string): string => text.replaceAll(/\s/g, '');

/**
 * Joins what a run said along the way with its result. Some tools give their last message as the result and others all
 * of them, and a transcript may lack its end, so the result is added only if it is not there already.
 */
export function wholeAnswer(said: string, result: string): string {
  const [bareSaid, bareResult] = [withoutSpace(said), withoutSpace(result)];
  if (bareSaid.endsWith(bareResult)) return said;
  return bareResult.startsWith(bareSaid) ? result : `${said}\n\n${result}`;
}
