locals {
  git_default_port = startswith(var.git.url, "https://") ? "443" : startswith(var.git.url, "http://") ? "80" : "22"
  git_port         = try(regex("^[a-z]+://[^/]+:([0-9]+)/", var.git.url)[0], local.git_default_port)
}

resource "aws_security_group" "this" {
  name_prefix = "${var.name}-"
  description = "ecsreconciler tasks"
  vpc_id      = var.vpc_id
  tags        = var.tags

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_vpc_security_group_egress_rule" "this" {
  for_each = toset(["443", local.git_port])

  description       = "AWS APIs and git"
  security_group_id = aws_security_group.this.id
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "tcp"
  from_port         = each.value
  to_port           = each.value
  tags              = var.tags
}

# By count, because the ids may be unknown until apply.
resource "aws_vpc_security_group_ingress_rule" "from_group" {
  count = length(var.scraper_security_group_ids)

  description                  = "Metrics and status page"
  security_group_id            = aws_security_group.this.id
  referenced_security_group_id = var.scraper_security_group_ids[count.index]
  ip_protocol                  = "tcp"
  from_port                    = local.port
  to_port                      = local.port
  tags                         = var.tags
}

resource "aws_vpc_security_group_ingress_rule" "from_cidr" {
  count = length(var.scraper_cidr_blocks)

  description       = "Metrics and status page"
  security_group_id = aws_security_group.this.id
  cidr_ipv4         = var.scraper_cidr_blocks[count.index]
  ip_protocol       = "tcp"
  from_port         = local.port
  to_port           = local.port
  tags              = var.tags
}

resource "aws_service_discovery_service" "this" {
  count = var.cloud_map == null ? 0 : 1

  name = var.name
  tags = var.tags

  dns_config {
    namespace_id   = var.cloud_map.namespace_id
    routing_policy = "MULTIVALUE"

    dns_records {
      type = "A"
      ttl  = 10
    }
  }
}
