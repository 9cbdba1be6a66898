// What the summary shows: `sonde report --json` less its functions, the losses, and the verdicts
// of a difference.
#include "present/report.h"
#include "analyse/names.h"
#include "present/page/packing.h"
#include "present/units.h"

static void pack_losses(struct packet *packet, const struct study *study)
{
    const struct profile *profile = study->profile;
    json_begin_array(&packet->json, "losses");
    FOR_EACH (loss, &study->quality.losses) {
        CLEANUP(buffer_deinit) struct buffer text = {0};
        buffer_format(&text, "%s lost: ", metric_name(profile, loss->cause.metric));
        units_value(&text, profile, loss->cause.metric, loss->amount);
        buffer_format(&text, " (%s)", profile_text(profile, loss->cause.name));
        pack_note(packet, buffer_string(&text), profile_text(profile, loss->cause.remedy));
    }
    json_end_array(&packet->json);
}

struct error *pack_report(struct packing *packing)
{
    struct packet *packet = packing->packet;
    json_begin_object(&packet->json, "report");
    TRY(report_add_json(&packet->json, &packing->study, NULL));
    json_end_object(&packet->json);
    pack_losses(packet, &packing->study);
    return NULL;
}

void pack_difference(struct packet *packet, const struct difference *difference)
{
    const struct study *after = difference->after;
    const __auto_type functions = &difference->functions;
    struct json *json = &packet->json;
    json_begin_object(json, "difference");
    packet_text(packet, "metric", metric_name(after->profile, after->metric));
    json_real(json, "scale", difference->scale);
    json_integer(json, "changed", (int64_t)difference->real_count);
    json_string(json, "totalVerdict", verdict_name(change_verdict(difference->total)));
    PACKET_COLUMN(packet, "before", COLUMN_PLAIN, functions, row->before);
    PACKET_COLUMN(packet, "after", COLUMN_PLAIN, functions, row->after);
    PACKET_COLUMN(packet, "verdict", COLUMN_PLAIN, functions,
                  packet_string(packet, verdict_name(row->verdict)));
    json_end_object(json);
}
