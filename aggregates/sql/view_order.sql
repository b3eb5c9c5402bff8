-- Each view's place among its owner's views, and how it follows the one before. Bots' have none.
-- A sort costs by the column, so this has few. page_views.sql fetches the rest by `row_id`.

WITH narrow AS (
    SELECT
        row_id,
        owner_key,
        unix_date(day) AS day_number,
        unix_date(day) * 24 + hour AS clock_hour,
        unix_micros(time) AS micros,
        session_id_key IS NOT NULL AS is_logged,
        coalesce(channel = 'internal', false) AS from_this_site,
        path,
        content_key
    FROM ${views} AS views
    LEFT ANTI JOIN ${bot_visitors} AS bots
        ON bots.day = views.day AND bots.visitor_key = views.visitor_key
),

neighbours AS (
    SELECT
        row_id,
        owner_key,
        clock_hour,
        micros,
        is_logged,
        row_number() OVER in_order AS place,
        lag(clock_hour) OVER in_order AS previous_hour,
        lag(micros) OVER in_order AS previous_micros,
        lead(clock_hour) OVER in_order AS next_hour,
        lead(micros) OVER in_order AS next_micros
    FROM narrow
    -- Views of one instant go by content. One from another site comes before those it led to.
    WINDOW in_order AS (
        PARTITION BY owner_key ORDER BY day_number, micros, from_this_site, path, content_key
    )
),

conditions AS (
    SELECT
        *,
        -- A logged session has no time-out. Any other ends after 30 minutes with no view.
        is_logged OR micros - previous_micros BETWEEN 0 AND 30 * 60 * 1000000L AS is_in_time,
        clock_hour DIV 24 = previous_hour DIV 24 AS is_same_day,
        -- A session crosses midnight only from late in one day to the next morning.
        previous_hour % 24 >= if(is_logged, 12, 23)
            AND clock_hour DIV 12 = previous_hour DIV 12 + 1 AS is_next_morning
    FROM neighbours
)

SELECT
    row_id,
    owner_key,
    place,
    CAST(clock_hour DIV 24 AS int) AS day_number,
    next_micros DIV 1000000 - micros DIV 1000000 AS seconds_to_next,
    place = 1 OR NOT (is_in_time AND (is_same_day OR is_next_morning)) AS follows_a_break,
    clock_hour % 24 >= 12 AND clock_hour DIV 12 > previous_hour DIV 12 AS passes_noon,
    next_hour IS NULL OR next_hour DIV 24 > clock_hour DIV 24 AS is_last_of_day
FROM conditions
