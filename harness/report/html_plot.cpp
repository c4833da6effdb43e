#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/report/formats.hpp"
#include "harness/report/report.hpp"

namespace hllcheck::harness {
namespace {

constexpr double kPlotLeft = 64;
constexpr double kPlotRight = 860;
constexpr double kPlotTop = 12;
constexpr double kPlotBottom = 300;
constexpr std::array kCurveColours{"#2878d6", "#e0700b", "#1a9a6c",
                                   "#b04fc0", "#8a8a2a", "#d04060"};

std::string pixels(double place) { return fmt::format("{:.1f}", place); }

Markup label(double x, double y, const char* anchor, const std::string& text) {
  return Markup::tag("text", {{"x", pixels(x)}, {"y", pixels(y)}, {"text-anchor", anchor}}, text);
}

struct Axis {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  bool is_logarithmic = false;

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }

  // From 0 to 1.
  [[nodiscard]] double share(double value) const {
    if (high <= low) {
      return 0.5;
    }
    return is_logarithmic ? std::log(value / low) / std::log(high / low)
                          : (value - low) / (high - low);
  }

  [[nodiscard]] std::vector<double> ticks() const {
    const double span = std::max(high - low, 1e-3);
    double step = std::pow(10, std::floor(std::log10(span / 4)));
    step *= span / step > 20 ? 5 : (span / step > 10 ? 2 : 1);
    std::vector<double> all;
    double tick = is_logarithmic ? std::pow(10, std::ceil(std::log10(low)))
                                 : std::ceil(low / step) * step + 0.0;
    while (tick <= high && all.size() < 30) {
      all.push_back(std::abs(tick) < step / 1e6 && !is_logarithmic ? 0 : tick);
      tick = is_logarithmic ? tick * 10 : tick + step;
    }
    return all;
  }
};

class Canvas {
 public:
  explicit Canvas(const Plot& plot) : plot_(plot) {
    across_.is_logarithmic = plot.x_is_logarithmic;
    for (const Curve& curve : plot.curves) {
      for (const auto& [x, y] : curve.points) {
        across_.include(x);
        up_.include(y);
      }
    }
    up_.include(plot.sigma > 0 ? -3.5 * plot.sigma : 0);
    up_.include(plot.sigma > 0 ? 3.5 * plot.sigma : 100);
  }

  [[nodiscard]] Markup frame() const {
    Markup svg;
    for (int width = plot_.sigma > 0 ? 3 : 0; width > 0; --width) {
      const double top = y_of(width * plot_.sigma);
      svg += Markup::tag("rect",
                         {{"class", "band"},
                          {"x", pixels(kPlotLeft)},
                          {"y", pixels(top)},
                          {"width", pixels(kPlotRight - kPlotLeft)},
                          {"height", pixels(y_of(-width * plot_.sigma) - top)}},
                         {});
      svg += label(kPlotRight + 6, top + 4, "start", fmt::format("{}σ", width));
    }
    for (const double tick : up_.ticks()) {
      svg += Markup::tag("path",
                         {{"class", "grid"},
                          {"d", fmt::format("M{} {:.1f}H{}", kPlotLeft, y_of(tick), kPlotRight)}},
                         {});
      svg += label(kPlotLeft - 8, y_of(tick) + 4, "end", fmt::format("{:g}", tick));
    }
    for (const double tick : across_.ticks()) {
      svg += label(
          x_of(tick), kPlotBottom + 18, "middle",
          tick >= 1000 ? grouped(static_cast<std::uint64_t>(tick)) : fmt::format("{:g}", tick));
    }
    return svg + label((kPlotLeft + kPlotRight) / 2, kPlotBottom + 38, "middle", plot_.x_label) +
           Markup::tag("g", {{"transform", "rotate(-90)"}},
                       label(-(kPlotTop + kPlotBottom) / 2, 16, "middle", plot_.y_label));
  }

  // Earlier curves are drawn wider, so that one that lies on another leaves both to be seen.
  [[nodiscard]] Markup curve(std::size_t index) const {
    std::string path;
    for (const auto& [x, y] : plot_.curves[index].points) {
      const bool is_dot = plot_.is_scatter || path.empty();
      path += fmt::format("{}{:.1f} {:.1f}{}", is_dot ? 'M' : 'L', x_of(x), y_of(y),
                          is_dot ? "h0" : "");
    }
    const double width = (plot_.is_scatter ? 3.5 : 2) + (index + 1 < plot_.curves.size() ? 3.5 : 0);
    return Markup::tag("path",
                       {{"class", "curve"},
                        {"stroke", kCurveColours[index % kCurveColours.size()]},
                        {"stroke-width", pixels(width)},
                        {"d", path}},
                       {});
  }

 private:
  [[nodiscard]] double x_of(double x) const {
    return kPlotLeft + across_.share(x) * (kPlotRight - kPlotLeft);
  }
  [[nodiscard]] double y_of(double y) const {
    return kPlotBottom - up_.share(y) * (kPlotBottom - kPlotTop);
  }

  const Plot& plot_;
  Axis across_;
  Axis up_;
};

}  // namespace

Markup draw_plot(const Plot& plot) {
  const Canvas canvas(plot);
  Markup svg = canvas.frame();
  Markup legend;
  for (std::size_t i = 0; i < plot.curves.size(); ++i) {
    svg += canvas.curve(i);
    const std::string colour = kCurveColours[i % kCurveColours.size()];
    legend += Markup::tag(
        "span", Markup::tag("b", {{"style", "color:" + colour}}, "● ") + plot.curves[i].name);
  }
  return Markup::tag(
      "figure",
      Markup::tag("svg", {{"viewBox", "0 0 900 346"}, {"role", "img"}, {"aria-label", plot.title}},
                  svg) +
          Markup::tag("figcaption", legend));
}

Markup draw_costs(std::span<const Cost> costs) {
  constexpr double kRow = 18;
  constexpr double kMiddle = 670;
  constexpr double kHalfWidth = 200;
  int doublings = 2;
  for (const Cost& cost : costs) {
    doublings = std::max(doublings, static_cast<int>(std::ceil(std::abs(std::log2(cost.ratio())))));
  }
  const auto x_of = [&](double ratio) {
    return kMiddle + kHalfWidth * std::log2(ratio) / doublings;
  };
  const double bottom = kRow * static_cast<double>(costs.size() + 1) + 4;
  Markup svg;
  const int stride = (doublings + 3) / 4;
  for (int power = -doublings / stride * stride; power <= doublings; power += stride) {
    const double x = x_of(std::exp2(power));
    svg += Markup::tag(
        "path", {{"class", "grid"}, {"d", fmt::format("M{:.1f} {}V{}", x, kRow, bottom)}}, {});
    svg += label(x, 12, "middle",
                 fmt::format("{}{:g}", power < 0 ? "÷" : "×", std::exp2(std::abs(power))));
  }
  double top = kRow + 4;
  for (const Cost& cost : costs) {
    const double x = x_of(cost.ratio());
    const char* style = cost.has_risen() ? "bar bad" : (cost.has_fallen() ? "bar good" : "bar");
    svg += label(kMiddle - kHalfWidth - 10, top + 11, "end", abridged(cost.what, 70));
    svg += Markup::tag("rect",
                       {{"class", style},
                        {"x", pixels(std::min(x, kMiddle - 1))},
                        {"y", pixels(top)},
                        {"width", pixels(std::abs(x - kMiddle) + 1)},
                        {"height", "12"}},
                       {});
    top += kRow;
  }
  return Markup::tag(
      "figure", Markup::tag("svg",
                            {{"viewBox", fmt::format("0 0 900 {}", bottom)},
                             {"role", "img"},
                             {"aria-label", "How costs change"}},
                            svg) +
                    Markup::tag("figcaption", "A bar to the left of ×1 means that the cost fell."));
}

}  // namespace hllcheck::harness
