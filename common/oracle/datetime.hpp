#pragma once

#include <compare>
#include <optional>

#include "common/oracle/bad_value.hpp"
#include "common/oracle/ids.hpp"

// DATE, the TIMESTAMP kinds and the intervals. The decoders throw `BadValue`.
namespace redorep::oracle {

/// A reading of Oracle's calendar, which is Julian up to 1582-10-04.
struct DateTime {
  int year = 1;  ///< From -4712 to 9999. -1 is 1 BC, and there is no year 0.
  u8 month = 1;
  u8 day = 1;
  u8 hour = 0;
  u8 minute = 0;
  u8 second = 0;
  u32 nanosecond = 0;

  int second_of_day() const { return hour * 3600 + minute * 60 + second; }
  auto operator<=>(const DateTime&) const = default;
};

DateTime date_of(RedoTime time);

/// Oracle's number for a named time zone: 100 is America/New_York.
enum class RegionId : u16 {};

/// TIMESTAMP WITH TIME ZONE. `utc` is the instant; the rest says only how to show it.
struct ZonedTime {
  DateTime utc;
  int offset_minutes = 0;  ///< East of Greenwich. 0 when there is a region.
  std::optional<RegionId> region;
};

/// INTERVAL YEAR TO MONTH. The parts share one sign.
struct MonthInterval {
  int years = 0;
  int months = 0;
};

/// INTERVAL DAY TO SECOND. The parts share one sign.
struct SecondInterval {
  int days = 0;
  int seconds = 0;  ///< Less than a day.
  int nanoseconds = 0;
};

DateTime decode_date(Bytes stored);
/// TIMESTAMP, or the wall clock of a TIMESTAMP WITH LOCAL TIME ZONE.
DateTime decode_timestamp(Bytes stored);
ZonedTime decode_zoned_time(Bytes stored);
MonthInterval decode_month_interval(Bytes stored);
SecondInterval decode_second_interval(Bytes stored);

/// What makes the fields impossible, or empty.
std::string_view fault_of(const DateTime& time);

/// Days from 1970-01-01 to the day that has this year, month and day in the proleptic Gregorian
/// calendar. Nothing for a 29 February that only the Julian calendar has.
std::optional<int> gregorian_day(const DateTime& time);

/// Moves by less than a day. The year may leave Oracle's range by one.
DateTime plus_minutes(DateTime time, int minutes);

void append_date(Buffer& out, const DateTime& time);       ///< `-0100-06-15T12:00:00`
void append_timestamp(Buffer& out, const DateTime& time);  ///< The same, with nine digits of fraction.
void append_offset(Buffer& out, int minutes);              ///< `+05:45`
void append_interval(Buffer& out, const MonthInterval& interval);   ///< `-1-11`
void append_interval(Buffer& out, const SecondInterval& interval);  ///< `-3 04:05:06.789000000`

}  // namespace redorep::oracle
