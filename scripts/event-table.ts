import { EVENT_HANDLERS, EVENT_TYPES, takesEvent, type EventHandler } from '@retinue/contracts';

/** Names each service once, followed by its handlers. */
function describe(handlers: EventHandler[]): string {
  const services = [...new Set(handlers.map(({ service }) => service))].toSorted();
  const namesIn = (service: string) =>
    handlers.filter((handler) => handler.service === service).map(({ name }) => `\`${name}\``);
  return services.map((service) => `${service} ${namesIn(service).join(', ')}`).join('; ');
}

/** Says in Markdown who emits each event and who reacts to it. */
export function eventTable(): string {
  const ofAllAudited = EVENT_HANDLERS.filter(({ events }) => events === 'audited');
  const others = EVENT_HANDLERS.filter((handler) => !ofAllAudited.includes(handler));
  const rows = Object.entries(EVENT_TYPES)
    .toSorted(([a], [b]) => a.localeCompare(b, 'en'))
    .map(([type, { emitters, isAudited }]) => [
      `\`${type}\``,
      emitters.join(', '),
      isAudited ? 'Yes' : 'No',
      describe(others.filter((handler) => takesEvent(handler, type))),
    ]);
  const lines = [['Event', 'Emitted by', 'Audited', 'Handlers'], ['---', '---', '---', '---'], ...rows];
  return [
    `Besides the handlers in its row, every audited event reaches ${describe(ofAllAudited)}.`,
    '',
    ...lines.map((cells) => `| ${cells.join(' | ')} |`),
  ].join('\n');
}
