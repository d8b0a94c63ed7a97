import { Controller, Get, Header } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { RetinueError, VERSION } from '@retinue/contracts';
import { FIELD_NUMBERS, openApiDocument, protoFile } from '@retinue/contracts/derive/index';
import { REFERENCE_PAGE_POLICY, referencePage, type ApiDocument } from './reference-page.js';

@Controller()
export class PagesController {
  private reference?: string;

  constructor(private readonly bus: Bus) {}

  @Get('openapi.json')
  openApi() {
    return openApiDocument();
  }

  @Get('retinue.proto')
  @Header('content-type', 'text/plain; charset=utf-8')
  proto() {
    return protoFile(FIELD_NUMBERS);
  }

  @Get('docs')
  @Header('content-type', 'text/html; charset=utf-8')
  @Header('content-security-policy', REFERENCE_PAGE_POLICY)
  docs() {
    return (this.reference ??= referencePage(openApiDocument() as unknown as ApiDocument));
  }

  @Get('healthz')
  health() {
    if (!this.bus.isConnected) throw new RetinueError('unavailable', 'The gateway has lost its connection to NATS.');
    return { status: 'ok', version: VERSION };
  }
}
