// What the summary shows: the report's heading, its JSON less the functions, and the verdicts of a
// difference.
#include "present/report.h"
#include "analyse/names.h"
#include "present/heading.h"
#include "present/page/packing.h"
#include "present/roofline.h"

// It is escaped already, and its lines stay lines.
static void pack_heading(struct packet *packet, const struct study *study, const char *name)
{
    CLEANUP(output_deinit) struct output text;
    output_init(&text, -1);
    heading_write(&text, study, name);
    json_string(&packet->json, "heading", buffer_string(&text.text));
}

static void pack_roofline(struct packet *packet, const struct study *study)
{
    CLEANUP(roofline_deinit) struct roofline roofline = {0};
    if (!roofline_find(&roofline, study))
        return;
    CLEANUP(buffer_deinit) struct buffer svg = {0};
    AUTO_FREE struct plot_marks marks = {0};
    roofline_write_svg(&svg, &roofline, study->profile, &marks);
    struct json *json = &packet->json;
    json_begin_object(json, "rooflinePlot");
    json_string(json, "svg", buffer_string(&svg));
    json_begin_array(json, "marks");
    FOR_EACH (mark, &marks) {
        json_begin_object(json, NULL);
        json_integer(json, "function", mark->function);
        json_real(json, "x", mark->x);
        json_real(json, "y", mark->y);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

struct error *pack_report(struct packing *packing, const char *name)
{
    struct packet *packet = packing->packet;
    json_begin_object(&packet->json, "report");
    TRY(report_add_json(&packet->json, &packing->study, NULL));
    json_end_object(&packet->json);
    pack_heading(packet, &packing->study, name);
    pack_roofline(packet, &packing->study);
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
    json_bool(json, "byShares", difference->by_shares);
    json_integer(json, "changed", (int64_t)difference->real_count);
    json_string(json, "totalVerdict", verdict_name(change_verdict(difference->total)));
    PACKET_COLUMN(packet, "before", COLUMN_PLAIN, functions, row->before);
    PACKET_COLUMN(packet, "after", COLUMN_PLAIN, functions, row->after);
    PACKET_COLUMN(packet, "inTotal", COLUMN_PLAIN, functions, !row->self.is_real);
    PACKET_COLUMN(packet, "verdict", COLUMN_PLAIN, functions,
                  packet_string(packet, verdict_name(row->verdict)));
    json_end_object(json);
}
